"""`hf:` agents. Each figure is checked against whole single sequences, scored here."""

import io
import json
from pathlib import Path

import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import LanguageModel, TextPolicy
from smackdown_env.solver import exploitability
from support import ROOT, blocks, wait_for

pytestmark = pytest.mark.hf
CHAT, BASE = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
SMALLEST = sd.Rules(wager=1, max_rounds=1, deck=sd.Deck("K A", 2, 1, ["A"]))
TEMPLATE = "<s>{{ messages[0].content }}<turn>"


def by_hand(rules, model, tokens_of):
    """`tokens_of(prompt, reply)` is the whole sequence. Its chance needs no cut at the reply."""
    import torch

    def log_chance(tokens):
        with torch.no_grad():
            scores = model.eval()(torch.tensor([tokens])).logits[0, :-1].double().log_softmax(1)
        return scores[range(len(tokens) - 1), tokens[1:]].sum().item()

    def chances(prompts, answers):
        pairs = zip(prompts, answers, strict=True)
        logs = np.array([[log_chance(tokens_of(it, f"[{w}]")) for w in ws] for it, ws in pairs])
        return 1 / (1 + np.exp(logs[:, 1] - logs[:, 0]))

    return exploitability(rules, TextPolicy(rules, chances, quiet=True)).upper


def small_model(kind="llama", template=None, seed=0, room=2048):
    """Random weights, and a tokenizer of words that adds a first token."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    words = "<unk> <s> <turn> <think> </think> [ ] declare pass call fold K A Q first second 1 2"
    backend = Tokenizer(models.WordLevel({it: at for at, it in enumerate(words.split())}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    backend.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", extra_special_tokens=["<turn>"]
    )
    tokenizer.chat_template = template
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    shape |= {"intermediate_size": 16, "initializer_range": 0.5, "max_position_embeddings": room}
    config = transformers.AutoConfig.for_model(kind, vocab_size=18, **shape)
    torch.manual_seed(seed)
    return transformers.AutoModelForCausalLM.from_config(config), tokenizer


def saved(folder, **options):
    for part in small_model(**options):
        part.save_pretrained(folder)
    return f"hf:{folder}"


@pytest.mark.parametrize("name", [CHAT, BASE])
def test_a_real_model_is_scored_on_the_tokens_that_it_would_write(cli, name):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    tokenizer = AutoTokenizer.from_pretrained(name)

    def tokens_of(prompt, reply):
        if name == BASE:
            return tokenizer(f"{prompt}\n{reply}")["input_ids"]
        chat = [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]
        return tokenizer.apply_chat_template(chat, continue_final_message=True)["input_ids"]

    words = "--deck", SMALLEST.deck, "--wager", 1, "--max-rounds", 1, "--deals", 99, "--json"
    report = json.loads(cli("evaluate", f"hf:{name}", *words).out)
    expected = by_hand(SMALLEST, model, tokens_of)
    assert report["exploitability"]["upper"] == pytest.approx(expected, abs=1e-4)
    about = report["language_model"]
    assert (about["dtype"], len(about["revision"])) == ("float32", 40) and about["share"] < 0.5
    assert any("say little of what it would write" in it for it in report["notes"])


@pytest.mark.parametrize("kind", ["llama", "gpt2", "bloom", "mamba"])
@pytest.mark.parametrize("template", [None, TEMPLATE])
def test_there_is_one_first_token_whatever_the_kind_of_model(kind, template):
    model, tokenizer = small_model(kind, template)

    def tokens_of(prompt, reply):
        text = f"{prompt}{'<turn>' if template else ' '}{reply}"
        return [1, *tokenizer(text, add_special_tokens=False)["input_ids"]]

    found = exploitability(SMALLEST, agent := LanguageModel(model.train(), tokenizer)).upper
    assert model.training and (agent._scorer._cache_agrees or kind == "mamba")
    assert found == pytest.approx(by_hand(SMALLEST, model, tokens_of), abs=1e-4)


def test_a_block_of_reasoning_is_closed_or_refused():
    opens = f"{TEMPLATE}<think>"
    closes = opens + "{% if enable_thinking is false %}</think>{% endif %}"
    assert exploitability(SMALLEST, LanguageModel(*small_model(template=closes))).exact
    with pytest.raises(sd.SmackdownError, match="block of reasoning"):
        exploitability(SMALLEST, LanguageModel(*small_model(template=opens)))


def test_a_prompt_that_is_too_long_is_refused():
    with pytest.raises(sd.SmackdownError, match="room for 64"):
        exploitability(SMALLEST, LanguageModel(*small_model(room=64)))


@pytest.mark.parametrize("template", [None, TEMPLATE])
def test_trl_trains_on_the_tokens_that_are_graded(template, tmp_path):
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    from smackdown_training import positions, reply_reward

    model, tokenizer = small_model(template=template)
    tokenizer.eos_token = "<turn>"
    agent, given = LanguageModel(model, tokenizer), []
    (row,) = positions(SMALLEST, 1)
    model.get_input_embeddings().register_forward_pre_hook(lambda _, it: given.append(it[0]))
    sizes = {"num_generations": 4, "per_device_train_batch_size": 4, "max_completion_length": 3}
    plain = {"use_cpu": True, "bf16": False, "report_to": "none", "save_strategy": "no"}
    config = GRPOConfig(
        tmp_path, max_steps=1, chat_template_kwargs=agent.template_options, **sizes, **plain
    )
    data = Dataset.from_list([row | {"prompt": agent.prompt(row["prompt"])}])
    GRPOTrainer(model, reply_reward, config, data, processing_class=tokenizer).train()
    assert given[0][0].tolist() == agent._scorer.tokens(agent.prompt(row["prompt"]))
    assert given[0][0].tolist().count(1) == 1


def test_the_manuals_snippet_trains(cli):
    (code,) = (it for it in blocks(ROOT / "docs/language.md", "python") if "needs a model" in it)
    model, tokenizer = small_model(template=TEMPLATE)
    tokenizer.eos_token = "<turn>"
    exec(code, names := {"model": model, "tokenizer": tokenizer})
    assert names["config"].generation_batch_size == 16 * 8 and list(Path().rglob("*.safetensors"))


def test_a_list_is_resumed_with_the_same_model_only(cli, refused, monkeypatch):
    from smackdown_agents.scoring import Scorer

    words, asked = ("--rules", "test:2", "--out", "out"), []
    one, other = saved("one"), saved("other", seed=1)
    counts = [sd.solver.information_states(it) for it in sd.games("test:2")]

    def counting(*given):
        asked.append(given[1])
        if len(asked) == counts[0] + 5:
            raise KeyboardInterrupt
        return [-1.0 - len(given[1]) % 3, -2.0]

    monkeypatch.setattr(Scorer, "log_chances", counting)
    assert f"{sum(counts):,} prompts" in cli("evaluate", one, *words, status=130).err
    assert "--resume" in cli("evaluate", one, *words, status=1).err
    assert "its weights" in cli("evaluate", other, *words, "--resume", status=1).err
    assert "test-1" in cli("evaluate", one, *words, "--resume").out
    assert len(asked) - 5 == sum(counts) == len(set(asked))


def test_it_plays_in_matches_at_the_terminal_and_on_the_page(cli, monkeypatch):
    from fastapi.testclient import TestClient

    from smackdown_training.web.app import make_app

    spec = saved("model")
    assert "Drew" in cli("evaluate", spec, "--rules", "tiny", "--deals", 99, "--plots", "to").err
    assert spec in cli("tournament", spec, "nash", "--rules", "tiny", "--deals", 99).out
    monkeypatch.setattr("sys.stdin", io.StringIO("h\nq\n"))
    assert "Final score" in cli("play", "--against", spec, "--rules", "tiny", "--seed", 0).out
    client = TestClient(make_app([spec]), base_url="http://127.0.0.1")
    assert client.get("/api/offer").json()["home"]["game"] == "tiny"
    wanted = {"game": "tiny", "players": 2, "opponents": [spec]}
    assert wait_for(lambda: client.post("/api/games", json=wanted).status_code == 200, 100)


def test_what_cannot_be_loaded_gets_a_short_error(cli):
    import transformers

    def refused(*words):
        return cli(*words, status=1).err.splitlines()[-1]  # after any bars of progress

    shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "vocab_size": 18}
    for name, kind in {"bert": "BertForMaskedLM", "t5": "T5ForConditionalGeneration"}.items():
        config = transformers.AutoConfig.for_model(name, **shape)
        for part in (getattr(transformers, kind)(config), small_model()[1]):
            part.save_pretrained(name)
        assert "not a causal" in refused("evaluate", f"hf:{name}", "--rules", "tiny")
    assert "names no folder" in refused("evaluate", "hf:./nothing", "--rules", "tiny")
    assert "prompts" in refused("evaluate", saved("model"), "--rules", "bluff")


def test_with_no_network_it_says_so(tmp_path):
    import os
    import subprocess
    import sys

    command = [sys.executable, "-m", "smackdown_training", "evaluate", f"hf:{BASE}", "--rules=tiny"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "be reached" in done.stderr
