"""`hf:` agents. Each figure is checked against whole single sequences, scored here."""

import io
import json
import pickle
import shutil
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import LanguageModel, TextPolicy, load
from smackdown_env.solver import exploitability
from support import ROOT, blocks, wait_for

pytestmark = pytest.mark.hf
CHAT, BASE = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
SMALLEST = sd.Rules(wager=1, max_rounds=1, deck=sd.Deck("K A", 2, 1, ["A"]))
TEMPLATE = "<s>{{ messages[0].content }}<turn>"
DATED = TEMPLATE + "{{ 'K' if strftime_now('%d %b %Y') == '26 Jul 2024' else 'Q Q' }}"
AT_SMALLEST = "--deck", SMALLEST.deck, "--wager", 1, "--max-rounds", 1, "--deals", 99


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

    report = json.loads(cli("evaluate", f"hf:{name}", *AT_SMALLEST, "--json").out)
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
    assert model.training and (agent._scorer.cache_agrees or kind == "mamba")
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


@pytest.mark.parametrize("template", [None, TEMPLATE, DATED])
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
    assert json.loads(config.to_json_string()) and pickle.dumps(config)  # as loggers and saves do


def test_the_manuals_snippet_trains(cli):
    (code,) = (it for it in blocks(ROOT / "docs/language.md", "python") if "needs a model" in it)
    model, tokenizer = small_model(template=TEMPLATE)
    tokenizer.eos_token = "<turn>"
    exec(code, names := {"model": model, "tokenizer": tokenizer})
    assert names["config"].generation_batch_size == 16 * 8 and list(Path().rglob("*.safetensors"))


def test_a_list_is_resumed_with_the_same_model_only(cli, refused, monkeypatch):
    from smackdown_agents.scoring import Scorer

    words, asked, stopped = ("--rules", "test:2", "--out", "out"), [], []
    one, other = saved("one"), saved("other", seed=1)
    counts = [sd.solver.information_states(it) for it in sd.games("test:2")]

    def counting(_, prompts, replies):
        if len(asked) > counts[0] and not stopped:
            stopped.extend(asked[counts[0] :])
            raise KeyboardInterrupt
        asked.extend(prompts)
        return [[-1.0 - len(it) % 3, -2.0] for it in prompts]

    monkeypatch.setattr(Scorer, "log_chances", counting)
    assert f"{sum(counts):,} prompts" in cli("evaluate", one, *words, status=130).err
    assert "--resume" in cli("evaluate", one, *words, status=1).err
    assert "its weights" in cli("evaluate", other, *words, "--resume", status=1).err
    assert "test-1" in cli("evaluate", one, *words, "--resume").out
    assert len(asked) - len(stopped) == sum(counts) == len(set(asked))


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


def edited(path, **changes):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | changes))


def reweighted(path, change):
    from safetensors.torch import load_file, save_file

    weights = {name: it.clone() for name, it in load_file(path).items()}
    change(weights)
    save_file(weights, path)


def with_lora(model, **options):
    import peft

    shape = {"r": 2, "lora_alpha": 6, "target_modules": ["q_proj", "v_proj"]}
    config = peft.LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False, **shape, **options)
    return peft.get_peft_model(model, config)


def plain_tokens(tokenizer, after=" "):
    return lambda prompt, reply: [
        1,
        *tokenizer(f"{prompt}{after}{reply}", add_special_tokens=False)["input_ids"],
    ]


@pytest.fixture
def adapter(cli, capsys):
    """The folders `base`, `alone` with an adapter of it, and `both`."""
    saved("base")
    with_lora(small_model()[0]).save_pretrained("alone")
    edited("alone/adapter_config.json", base_model_name_or_path="base")
    shutil.copytree("base", "both")
    shutil.copytree("alone", "both", dirs_exist_ok=True)
    edited("both/adapter_config.json", base_model_name_or_path="/long/gone")
    capsys.readouterr()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Puts a folder in the hub's cache, which is all that can be reached."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    def put(folder, commit):
        shutil.copytree(folder, tmp_path / f"hub/models--us--{folder}/snapshots/{commit}")
        (refs := tmp_path / f"hub/models--us--{folder}/refs").mkdir(exist_ok=True)
        (refs / "main").write_text(commit)

    return put


def test_an_adapter_is_graded_as_its_weights_merged_by_hand(cli, adapter, hub):
    from safetensors.torch import load_file

    (model, tokenizer), lora = small_model(), load_file("alone/adapter_model.safetensors")
    unadapted = by_hand(SMALLEST, model, plain_tokens(tokenizer))
    for name in ("model.layers.0.self_attn.q_proj", "model.layers.0.self_attn.v_proj"):
        down, up = (lora[f"base_model.model.{name}.lora_{it}.weight"] for it in "AB")
        model.get_submodule(name).weight.data += 6 / 2 * up @ down
    expected = by_hand(SMALLEST, model, plain_tokens(tokenizer))
    assert abs(expected - unadapted) > 0.01

    def graded(name, figure=expected):
        report = json.loads(cli("evaluate", f"hf:{name}", *AT_SMALLEST, "--json").out)
        assert report["exploitability"]["upper"] == pytest.approx(figure, abs=1e-4)
        return report["language_model"]["revision"], report["language_model"]["base"]

    assert graded("both") == (None, "both")
    assert graded("alone") == (None, str(Path("base").resolve()))
    hub("base", "a" * 40)
    saved("base", seed=1)  # a later commit, which the adapter was not trained on
    hub("base", "b" * 40)
    edited("alone/adapter_config.json", base_model_name_or_path="us/base", revision="a" * 40)
    hub("alone", "c" * 40)
    assert graded("us/alone") == ("c" * 40, f"us/base at revision {'a' * 12}")
    small_model(template=TEMPLATE)[1].save_pretrained("alone")  # its own comes before the base's
    graded("alone", by_hand(SMALLEST, model, plain_tokens(tokenizer, "<turn>")))


def test_an_adapter_at_another_scale_is_another_model(cli, adapter):
    words = "evaluate", "hf:both", *AT_SMALLEST, "--out", "out"
    cli(*words)
    assert "asked 0 prompts" in cli(*words, "--resume").err
    edited("both/adapter_config.json", lora_alpha=1)
    assert "its weights" in cli(*words, "--resume", status=1).err


@pytest.mark.parametrize("folder", ["alone", "both"])
@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.safetensors", lambda it: it.pop("model.norm.weight"), "model.norm.weight is"),
        ("config.json", {"intermediate_size": 8}, "wrong shape"),
        ("model.safetensors", "pytorch_model.bin", "only safetensors"),
        ("config.json", {"transformers_weights": "adapter_model.bin"}, "only safetensors"),
        ("adapter_model.safetensors", lambda it: it.popitem(), "adapter lacks"),
        ("adapter_model.safetensors", lambda it: it.clear(), "adapter lacks"),
        ("adapter_model.safetensors", "adapter_model.bin", "only safetensors"),
        ("adapter_config.json", "notes.json", "no adapter_config.json"),
        ("adapter_config.json", {"r": 3}, "does not fit"),
        ("adapter_config.json", {"target_modules": ["q_proj"]}, "does not fit"),
        ("adapter_config.json", {"target_modules": ["nothing"]}, "does not fit"),
        ("adapter_config.json", {"modules_to_save": ["lm_head"]}, "adapter lacks"),
        ("adapter_config.json", {"peft_type": "XLORA"}, "XLORA"),
        ("adapter_config.json", {"init_lora_weights": "pissa_niter_4"}, "pissa_niter_4"),
        ("adapter_config.json", {"use_what_is_new": True}, "would ignore"),
    ],
)
def test_an_adapter_and_its_base_must_be_whole_and_fit(
    refused, adapter, folder, file, change, message
):
    path = Path("base" if folder == "alone" and "adapter" not in file else folder, file)
    if isinstance(change, str):
        path.rename(path.with_name(change))
    elif isinstance(change, dict):
        edited(path, **change)
    else:
        reweighted(path, change)
    assert message in refused("evaluate", f"hf:{folder}", "--rules", "tiny")


def test_an_adapter_needs_one_base(refused, adapter):
    for base, message in {"./gone": "gone", "both": "adapter of its own", None: "base_m"}.items():
        edited("alone/adapter_config.json", base_model_name_or_path=base)
        assert message in refused("evaluate", "hf:alone", "--rules", "tiny")


def test_shards_are_read_unless_one_is_a_pickle(cli):
    import torch

    model, tokenizer = small_model()
    model.save_pretrained("shards", max_shard_size="2KB")
    tokenizer.save_pretrained("shards")
    expected = by_hand(SMALLEST, model, plain_tokens(tokenizer))
    assert exploitability(SMALLEST, load("hf:shards")).upper == pytest.approx(expected, abs=1e-4)
    torch.save(model.state_dict(), "shards/all.bin")
    names = dict.fromkeys(model.state_dict(), "all.bin")
    edited("shards/model.safetensors.index.json", weight_map=names)
    with pytest.raises(sd.SmackdownError, match=r"only safetensors.*all\.bin"):
        load("hf:shards")


@pytest.mark.parametrize("key", ["attn_implementation", "_attn_implementation_internal"])
def test_a_config_does_not_choose_the_attentions_code(cli, hub, key):
    spec = saved("model")
    edited("model/config.json", **{key: "us/kernel"})
    assert load(spec)._scorer._model.config._attn_implementation == "sdpa"
    spec = saved("model")
    edited("model/config.json", per_layer_config={"0": {"_attn_implementation": "us/kernel"}})
    with pytest.raises(sd.SmackdownError, match="chooses the code"):
        load(spec)


def test_a_template_is_told_one_date_on_any_day(cli, monkeypatch):
    spec, (model, tokenizer) = saved("model", template=DATED), small_model()
    expected = by_hand(SMALLEST, model, plain_tokens(tokenizer, "<turn>K"))
    words = "evaluate", spec, *AT_SMALLEST, "--out", "out", "--resume", "--json"
    for today in (datetime(2030, 1, 1), datetime(2024, 7, 26)):
        clock = type("Clock", (), {"now": lambda today=today: today})
        monkeypatch.setattr("transformers.utils.chat_template_utils.datetime", clock)
        report = json.loads(cli(*words).out)
        assert report["exploitability"]["upper"] == pytest.approx(expected, abs=1e-4)
        assert report["language_model"]["date"] == "2024-07-26" and "07-26" in str(report["notes"])


@pytest.mark.parametrize("name", ["llama3_2", "gptoss"])
def test_a_real_template_gets_our_date_only_with_our_options(name, monkeypatch):
    import trl

    def written(today, **options):
        clock = type("Clock", (), {"now": lambda: today})
        monkeypatch.setattr("transformers.utils.chat_template_utils.datetime", clock)
        chat = [{"role": "user", "content": "Hello"}]
        return tokenizer.apply_chat_template(chat, tokenize=False, **options)

    template = (Path(trl.__file__).parent / f"chat_templates/{name}.jinja").read_text()
    model, tokenizer = small_model(template=template)
    then, later = written(datetime(2024, 7, 26)), written(datetime(2030, 1, 1))
    for _ in range(2):  # as a callback makes one at each checkpoint
        options = LanguageModel(model, tokenizer).template_options
        assert written(datetime(2030, 1, 1), **options) == then != later
        assert written(datetime(2030, 1, 1)) == later
    assert tokenizer.chat_template.count("macro strftime_now") == 1


def test_the_dtype_and_the_device_are_chosen_and_reported(cli, refused):
    words = *AT_SMALLEST, "--out", "out", "--resume", "--json"
    spec = saved("lr=1,seed=2")

    def about():
        return json.loads(cli("evaluate", f"{spec},dtype=bfloat16, device=cpu", *words).out)

    report = about()
    assert [report["language_model"][it] for it in ("dtype", "device")] == ["bfloat16", "cpu"]
    assert "bfloat16 on cpu" in str(report["notes"])
    edited(next(Path("out/answers").iterdir()), device="cuda:0")
    assert about()["language_model"]["device"] == "cuda:0"  # where its answers came from
    for option in ("dtype=int8", "dtype", "temperature=1", "dtype=auto,dtype=auto", ""):
        assert "not an option" in refused("evaluate", f"{spec},{option}", *words)
    assert "only a model on the hub" in refused("evaluate", f"{spec},revision=main", *words)
    for device in ("gpu", "cuda:99", "meta", ""):
        assert "no device" in refused("evaluate", f"{spec},device={device}", *words)


def test_the_work_is_the_same_in_any_dtype_and_under_an_adapter():
    import torch

    def work(model, tokenizer):
        shapes = []
        model.get_input_embeddings().register_forward_pre_hook(
            lambda _, it: shapes.append(it[0].shape)
        )
        LanguageModel(model, tokenizer, quiet=True).at(sd.Rules.preset("tiny"))
        return shapes

    model, tokenizer = small_model()
    shapes = work(model, tokenizer)
    assert len(shapes) < 2 * 57 and sum(it.numel() for it in shapes) < 57 * 150  # of 500 whole
    assert work(small_model()[0].bfloat16(), tokenizer) == shapes
    assert work(with_lora(small_model()[0].half()), tokenizer) == shapes
    with torch.autocast("cpu"):
        assert work(small_model()[0], tokenizer) == shapes


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_cache_that_is_a_little_wrong_is_not_used_and_the_report_says_so(dtype):
    import torch

    def nudge(_, __, given, output):
        if given.get("cache") or given.get("past_key_values"):
            output.logits[..., 7] += 0.05  # less than bfloat16's rounding

    model, tokenizer = small_model()
    model.to(getattr(torch, dtype)).register_forward_hook(nudge, with_kwargs=True)
    found = exploitability(SMALLEST, agent := LanguageModel(model, tokenizer)).upper
    assert found == pytest.approx(by_hand(SMALLEST, model, plain_tokens(tokenizer)), abs=1e-4)
    assert "no cache" in str(agent.report([SMALLEST]))


def test_a_peft_model_is_given_its_cache_under_the_present_name():
    model, tokenizer = small_model()
    model, names = with_lora(model), set()
    model.register_forward_pre_hook(lambda _, __, it: names.update(it), with_kwargs=True)
    exploitability(SMALLEST, LanguageModel(model, tokenizer))
    assert names == {"input_ids", "use_cache", "cache", "logits_to_keep"}


def test_with_no_network_it_says_so(tmp_path):
    import os
    import subprocess
    import sys

    command = [sys.executable, "-m", "smackdown_training", "evaluate", f"hf:{BASE}", "--rules=tiny"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "be reached" in done.stderr


def test_an_adapters_base_is_sought_beside_it_and_never_guessed(adapter, refused, monkeypatch):
    figure = exploitability(SMALLEST, load("hf:alone"))
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert exploitability(SMALLEST, load("hf:../alone")) == figure
    saved("base", seed=1)
    with pytest.raises(sd.SmackdownError, match="its base could be"):
        load("hf:../alone")
