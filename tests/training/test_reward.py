import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import smackdown_env as sd
from smackdown_training import reply_reward


def rewards(replies, chance=0.3, prompt="a prompt", **more):
    count = len(replies)
    columns = {"answers": [["declare", "pass"]] * count, "equilibrium": [chance] * count}
    return reply_reward([prompt] * count, replies, trainer_state=None, **columns, **more)


def over_all_groups(count, model, target):
    """The mean push on the model's logit, once the group's mean is off, and the mean reward."""
    push = mean = 0
    for said in map(np.array, itertools.product((True, False), repeat=count)):
        paid = np.array(rewards(["[declare]" if it else "[pass]" for it in said], target))
        likelihood = np.prod(np.where(said, model, 1 - model))
        push += likelihood * np.mean((paid - paid.mean()) * (said - model))
        mean += likelihood * paid.mean()
        assert paid.min() >= -0.5 - 1e-12
    return push, mean


@pytest.mark.parametrize("count", [3, 4, 8])
@pytest.mark.parametrize("target", [0, 0.3, 0.8])
def test_it_pushes_towards_the_equilibrium_and_its_mean_rises_all_the_way(count, target):
    for model in (0.1, 0.3, 0.8, 0.95):
        push, mean = over_all_groups(count, model, target)
        assert np.sign(round(push, 12)) == np.sign(target - model)
        assert mean == pytest.approx(-((model - target) ** 2) / 2)


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("a prompt", "[call]"),
        ("a prompt", "I must end with [declare] or [pass]. I hold two aces, so I shou"),
        ("a prompt\n<think>\n", "If I [declare], they might"),
        ("a prompt", [{"role": "assistant", "content": "?"}]),
    ],
)
def test_what_is_unreadable(prompt, reply):
    readable = ["</think>[pass]", "</think>[declare]", "</think>[pass]"]
    found = rewards([reply, *readable], prompt=prompt)
    assert found == [-1, *rewards(readable)] and min(found[1:]) > -0.5


def test_rows_of_another_task_get_none():
    columns = {"answers": [None, *[["call", "fold"]] * 3], "equilibrium": [None, 1, 1, 1]}
    found = reply_reward(["2 + 2", *["ours"] * 3], ["4", *["[call]"] * 3], **columns)
    assert found == [None, 0, 0, 0]
    with pytest.raises(sd.SmackdownError, match="equilibrium"):
        reply_reward(["a", "a"], ["[pass]"] * 2)


@pytest.mark.parametrize("prompts", ["a", "aa", "aaaab"])
def test_too_few_replies_to_a_prompt_are_refused(prompts):
    count = len(prompts)
    columns = {"answers": [["declare", "pass"]] * count, "equilibrium": [0.3] * count}
    with pytest.raises(sd.SmackdownError, match=r"num_generations.*per_device_train_batch_size"):
        reply_reward(prompts, ["[pass]"] * count, **columns)


ONE_ROW_EACH = """
import json, os, pathlib, torch
from datasets import Dataset
from tokenizers import Tokenizer, models
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast
from trl import GRPOConfig, GRPOTrainer
from smackdown_training import reply_reward

rank, seen = int(os.environ["RANK"]), []
meeting = pathlib.Path("meeting").absolute().as_uri()
torch.distributed.init_process_group("gloo", meeting, rank=rank, world_size=3)

def watched(completions, **given):
    paid = reply_reward(completions=completions, **given)
    seen.append([*completions, *paid])
    return paid

backend = Tokenizer(models.WordLevel({"[declare]": 0, "[pass]": 1, "<end>": 2}, "[pass]"))
tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="<end>", eos_token="<end>")
model = GPT2LMHeadModel(GPT2Config(vocab_size=3, n_embd=4, n_layer=1, n_head=1))
config = GRPOConfig(
    max_steps=6, num_generations=3, per_device_train_batch_size=1, max_completion_length=1,
    generation_kwargs={"suppress_tokens": [2]}, gradient_checkpointing=False,
    use_cpu=True, bf16=False, save_strategy="no", report_to="none",
)
data = Dataset.from_list([{"prompt": "a", "answers": ["declare", "pass"], "equilibrium": 0.8}] * 6)
GRPOTrainer(model, watched, config, data, processing_class=tokenizer).train()
pathlib.Path(f"{rank}.json").write_text(json.dumps(seen))
torch.distributed.destroy_process_group()
"""


@pytest.mark.hf
@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_trls_processes_with_one_row_each_are_paid_as_one_group(tmp_path):
    shared = {"WORLD_SIZE": "3", "MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}
    started = [
        subprocess.Popen(
            [sys.executable, "-c", ONE_ROW_EACH],
            cwd=tmp_path,
            env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank},
        )
        for rank in "012"
    ]
    try:
        assert [it.wait(180) for it in started] == [0, 0, 0]
    finally:
        for process in started:
            process.kill()
    seen = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in "012"]
    groups = [tuple(zip(*step, strict=True)) for step in zip(*seen, strict=True)]
    assert any(len(set(replies)) == 2 for replies, _ in groups)
    for replies, paid in groups:
        assert paid == pytest.approx(rewards(replies, 0.8))


@pytest.mark.hf
@pytest.mark.parametrize("replies", [4, 8])
def test_in_trls_trainer_a_model_of_two_words_rests_at_the_target(replies, tmp_path):
    import torch
    from datasets import Dataset
    from tokenizers import Tokenizer, models
    from transformers import AutoModelForCausalLM, GPT2Config, PreTrainedTokenizerFast
    from trl import GRPOConfig, GRPOTrainer

    words = {"[declare]": 0, "[pass]": 1, "<end>": 2}
    backend = Tokenizer(models.WordLevel(words, "[pass]"))
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<end>", eos_token="<end>"
    )
    shape = {"n_embd": 4, "n_layer": 1, "n_head": 1, "bos_token_id": 2, "eos_token_id": 2}
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(
        GPT2Config(vocab_size=3, tie_word_embeddings=False, **shape)
    ).requires_grad_(False)
    model.lm_head = torch.nn.Linear(4, 3).requires_grad_(False)
    model.lm_head.weight.zero_()
    model.lm_head.bias.copy_(torch.tensor([0, 0, -30.0])).requires_grad_()  # all that it learns

    chances = []

    def watched(**given):
        chances.append(model.lm_head.bias.softmax(0)[0].item())
        return reply_reward(**given)

    row = {"answers": ["declare", "pass"], "equilibrium": 0.8}
    config = GRPOConfig(
        output_dir=tmp_path,
        max_steps=120,
        learning_rate=0.05,
        scale_rewards="batch",
        num_generations=replies,
        per_device_train_batch_size=256,
        max_completion_length=1,
        use_cpu=True,
        bf16=False,
        gradient_checkpointing=False,
        logging_strategy="no",
        save_strategy="no",
        report_to="none",
    )
    data = Dataset.from_list([row | {"prompt": f"prompt{it}"} for it in range(8000)])
    GRPOTrainer(model, watched, config, data, processing_class=tokenizer).train()
    assert chances[0] == pytest.approx(0.5)
    assert np.mean(chances[-50:]) == pytest.approx(0.8, abs=0.02)
