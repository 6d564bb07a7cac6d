"""A real chat server, with a model too small to play: as it is, and made to say `[pass]`."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import smackdown_env as sd
from smackdown_agents.specs import load
from support import wait_for

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def server(monkeypatch, tmp_path):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    # The same replies every time, and of one clause each: left alone, it rambles for minutes.
    ends = [tokenizer.eos_token_id, *tokenizer.convert_tokens_to_ids([".", ",", ":", "!", "?"])]
    # Now and then it echoes a word in brackets from the prompt, which would count as an answer.
    brackets = [number for token, number in tokenizer.get_vocab().items() if "[" in token]
    model.generation_config.update(do_sample=False, eos_token_id=ends, suppress_tokens=brackets)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "model")
    said = [*tokenizer("[pass]")["input_ids"], tokenizer.eos_token_id]
    nudges = [[said[: at + 1], 50.0 * (at + 1)] for at in range(len(said))]
    model.generation_config.update(suppress_tokens=None, sequence_bias=nudges)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "timid")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("HF_HUB_DISABLE_UPDATE_CHECK", "1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    program = Path(sys.executable).with_name("transformers")
    command = [program, "serve", "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]

    def is_up():
        assert process.poll() is None
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, cwd=tmp_path) as process:
        try:
            wait_for(is_up)
            yield
        finally:
            process.kill()


@pytest.mark.hf
def test_a_readable_reply_is_played_and_a_model_that_cannot_play_is_stopped(cli, server):
    actor = load("chat:./timid")
    assert actor.act(sd.State.from_hands("tiny", ["K A", "Q"]).view(0)) == sd.Action.PASS
    assert (actor.unreadable, actor.exchanges[0].reply) == (0, "[pass]")
    words = "evaluate", "chat:./model", "--rules", "bluff", "--max-rounds", 1, "--choices", 20
    assert "20 replies in a row were unreadable" in cli(*words, "--out", "out", status=1).err
    first = json.loads(Path("out/choices.jsonl").read_text().splitlines()[1])
    assert first["unreadable"] and "You hold" in first["exchanges"][0]["prompt"]
    assert first["exchanges"][0]["reply"]
