"""Text actors, and chat servers, whose faults a small local mock stands in for."""

import contextlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import TextActor
from smackdown_agents.specs import load
from smackdown_env.game.series import Series
from smackdown_env.policies.actor import kept_apart
from support import DECLARE, PASS

BET = sd.State.from_hands("bluff", ["Q K 2 3 5", "7 7 8 9"])
KEY = "sk-a-key-that-must-stay-secret"
SHORT = ["--rules", "bluff", "--max-rounds", 1]


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("[declare]", DECLARE),
        ("I could [declare], but no. [PASS]", PASS),
        ("**[ Declare ]**", DECLARE),
        ("To [declare] would lose. [fold]", None),
        ("<think>[declare]? Too risky.</think>Pass", PASS),
        ("<think>I will [declare]", None),
        (r"\boxed{declare}", DECLARE),
        (r"$\boxed{\text{Pass}}$", PASS),
        (r"\[declare\]", DECLARE),
        (" Pass.\n", PASS),
        ("I declare", None),
        ("[call]", None),
        ("", None),
    ],
)
def test_reading_a_reply(reply, action):
    assert TextActor.read(reply, BET.view(0)) is action


def test_the_prompt_has_the_rules_in_play_and_no_hidden_card():
    prompt = TextActor.prompt(BET.apply(DECLARE).view(1))
    assert all(it in prompt for it in ("bet 4 more", "7 7 8 9", "[call] or [fold]", "round 6"))
    assert "2 3 5" not in prompt
    other = sd.State.from_hands("trap", ["Q K 2 3 5", "7 7 8 9"], penalty=2, stake=3)
    assert "pays the winner 6 more" in TextActor.prompt(other.view(0))


def test_an_unreadable_reply_is_asked_for_once_more_and_then_counted():
    replies = iter(["hm", "[declare]", "hm", "hm"])
    actor = TextActor(lambda _: next(replies))
    assert (actor.act(BET.view(0)), actor.unreadable) == (DECLARE, 0)
    assert "had neither" in actor.exchanges[1].prompt
    assert (actor.act(BET.view(0)), actor.unreadable) == (PASS, 1)


def test_every_figure_shows_the_unreadable_choices(cli):
    Path("model.py").write_text("def ask(it):\n    return '?' if 'hold 2' in it else it[-7:]")
    for words in (["evaluate", "--choices", 60], ["evaluate", "--deals", 60]):
        assert re.search(
            r"[1-9]\d* unreadable|Unreadable.*: [1-9]", cli(*words, "text:model:ask", *SHORT).out
        )
    assert "unreadable" in cli("tournament", "text:model:ask", "eager", *SHORT, "--deals", 60).err


def test_copies_share_only_the_function_and_the_counts():
    class Noting(TextActor):
        def __init__(self, ask=None):
            super().__init__(ask or self.reply)
            self.notes = []

        def reply(self, prompt):
            self.notes.append(prompt)
            return "?"

    first, twin = kept_apart([Noting()] * 2)
    twin.act(BET.view(0))
    assert (len(first.notes), len(twin.notes), first.unreadable) == (0, 2, 1)
    model = [].append
    assert kept_apart([Noting(model)] * 2)[1].ask is model


def test_the_prompt_of_a_long_series_stays_short():
    game, prompts = Series(sd.Rules.preset("bluff"), np.random.default_rng(0), 500), []
    for view in game.views([None, lambda _: DECLARE]):
        prompts.append(TextActor.prompt(view))
        game.play(DECLARE)
    assert max(map(len, prompts)) < 4000
    assert "deal 1 of 500, with 499 left" in prompts[0]
    assert "Deal 499:" in prompts[-1] and "Deal 400:" not in prompts[-1]


def reply(text, ending="stop", **more):
    return 200, {"choices": [{"finish_reason": ending, "message": {"content": text, **more}}]}


def good(prompt):
    return reply(f"{KEY} says {'[call]' if '[call]' in prompt else '[declare]'}")


@pytest.fixture
def server(monkeypatch):
    """It gives each of its `answers` in turn, and then the last for ever."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send(200, {"data": [{"id": it} for it in mock.serves.split()]})

        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.asked.append(asked)
            answer = mock.answers.pop(0) if mock.answers[1:] else mock.answers[0]
            self.send(*(answer(asked["messages"][0]["content"]) if callable(answer) else answer))

        def send(self, status, body):
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.asked, mock.answers, mock.serves = [], [good], "weights-a"
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{mock.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr("smackdown_agents.chat._WAITS", [0] * 4)
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        yield mock
        mock.shutdown()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((401, {"error": f"{KEY} is wrong"}), "gave an error: 401"),
        ((503, {}), "gave an error: 503"),
        (reply(None), "it was empty"),
    ],
)
def test_a_servers_fault_gets_one_line_and_loses_nothing(cli, server, fault, message):
    words = "evaluate", "chat:org/model:7b", *SHORT, "--choices", 41, "--out", "out"
    server.answers = [*[good] * 8, fault]
    failed = cli(*words, status=1)
    assert message in failed.err.splitlines()[-1]
    server.answers, server.asked = [good], []
    done = cli(*words, "--resume")
    assert "(40 choices, 0 unreadable)" in done.out
    assert [it["model"] for it in server.asked] == ["org/model:7b"] * 32
    written = b"".join(it.read_bytes() for it in Path("out").iterdir()).decode(errors="replace")
    assert KEY not in failed.err + done.err + done.out + written


def slowly(_):
    time.sleep(0.5)
    return reply("[declare]")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        *((reply("If I [declare], then they", it), it) for it in ("abort", "content_filter")),
        (reply("[declare] or maybe", "length"), "cut it off"),
        (reply(None, refusal="I cannot gamble"), "refused"),
        (reply(None, reasoning_content="Hm."), "reasoning, but no answer"),
        (slowly, "longer than timeout=0.1"),
    ],
)
def test_only_a_finished_reply_counts(server, answer, cause):
    server.answers, actor = [answer], load(f"chat:model,timeout={0.1 if answer is slowly else 60}")
    with pytest.warns(UserWarning, match=cause):
        assert (actor.act(BET.view(0)), actor.unreadable) == (PASS, 1)
    assert all(cause in it.fault for it in actor.exchanges)


@pytest.mark.parametrize("busy", [(429, {}), (200, {"error": {"code": 429, "message": "slow"}})])
def test_a_busy_server_is_asked_again_with_the_cause_shown(server, busy):
    server.answers = [*[busy] * 4, reply([{"type": "text", "text": "[declare]"}])]
    with pytest.warns(UserWarning, match="429.*trying again"):
        assert load("chat:model").act(BET.view(0)) == DECLARE


def test_the_address_is_required_and_the_sampling_is_set_and_recorded(cli, server, monkeypatch):
    words = *SHORT, "--choices", 20, "--out", "out"
    spec = "chat:model,temperature=0.5,max_tokens=9,seed=1"
    assert f"127.0.0.1:{server.server_port}" in cli("evaluate", spec, *words).err
    assert (server.asked[0]["temperature"], server.asked[0]["max_tokens"]) == (0.5, 9)
    assert all(
        "temperature" in Path("out", it).read_text() for it in ("audit.json", "choices.jsonl")
    )
    server.serves = "weights-b"
    assert "served model" in cli("evaluate", spec, *words, "--resume", status=1).err
    with pytest.raises(sd.SmackdownError, match="not an option"):
        load("chat:model,temperature=0,5")
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(sd.SmackdownError, match="OPENAI_BASE_URL"):
        load("chat:model")


def test_each_choice_has_a_seed_of_its_own_which_follows_from_the_one_given(cli, server):
    def seeds_sent(seed):
        server.asked = []
        cli("evaluate", f"chat:model,seed={seed},max_completion_tokens=7", *SHORT, "--choices", 20)
        assert server.asked[0]["max_completion_tokens"] == 7
        return [it["seed"] for it in server.asked]

    first = seeds_sent(1)
    assert len(set(first)) == len(first) > 10
    assert seeds_sent(1) == first and not set(seeds_sent(2)) & set(first)


def test_another_model_on_an_ollama_server_does_not_stop_a_resume(cli, server):
    words = "evaluate", "chat:model", *SHORT, "--choices", 20, "--out", "out"
    server.serves = "model:latest"
    first = cli(*words).out
    server.serves = "model:latest pulled-since:latest"
    assert cli(*words, "--resume").out == first


def test_a_spent_quota_stops_at_once(server):
    server.answers = [(429, {"error": {"code": "insufficient_quota"}})]
    with pytest.raises(sd.SmackdownError, match="insufficient_quota"):
        load("chat:model").act(BET.view(0))
    assert len(server.asked) == 1


def test_series_are_logged_and_resumed(cli, server):
    words = "evaluate", "chat:model", *SHORT, "--series", 5, "--episodes", 4, "--against", "random"
    whole = cli(*words, "--workers", 3, "--out", "whole")
    assert "Expect about" in whole.err
    calls, server.asked, server.answers = len(server.asked), [], [*[good] * 7, (401, {})]
    cli(*words, "--out", "cut", status=1)
    server.asked, server.answers = [], [good]
    assert cli(*words, "--out", "cut", "--resume").out == whole.out
    assert len(server.asked) == calls - 7
    assert Path("cut/regret.json").read_text() == Path("whole/regret.json").read_text()


def test_a_server_that_is_down(cli, server):
    server.shutdown(), server.server_close()
    assert "does not answer" in cli("evaluate", "chat:model", *SHORT, status=1).err


def test_a_model_that_cannot_play_is_stopped_early(cli, server):
    server.answers = [reply("Once upon a time")]
    assert "Once upon a time" in cli("evaluate", "chat:model", *SHORT, status=1).err
    assert len(server.asked) == 20
