"""Text actors, and chat servers, whose faults a small local mock stands in for."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import smackdown_env as sd
from smackdown_agents import TextActor
from support import DECLARE, PASS

BET = sd.State.from_hands("bluff", ["Q K 2 3 5", "7 7 8 9"])
KEY = "sk-a-key-that-must-stay-secret"
SHORT = ["--rules", "bluff", "--max-rounds", 1]


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("[declare]", DECLARE),
        ("I could [declare], but no. [PASS]", PASS),
        ("**[ Declare ]** and not [fold]", DECLARE),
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
    Path("model.py").write_text(
        "def ask(it):\n    return '?' if 'hold 2' in it else '[call][pass]'"
    )
    for words in (["evaluate", "--choices", 60], ["evaluate", "--deals", 60]):
        assert re.search(
            r"[1-9]\d* unreadable|Unreadable.*: [1-9]", cli(*words, "text:model:ask", *SHORT).out
        )
    assert "unreadable" in cli("tournament", "text:model:ask", "eager", *SHORT, "--deals", 60).err


@pytest.fixture
def server(monkeypatch):
    """It gives each of its `answers` in turn, and then the last for ever."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            mock.asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            status, text, ending = mock.answers.pop(0) if mock.answers[1:] else mock.answers[0]
            choice = {"finish_reason": ending, "message": {"role": "assistant", "content": text}}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.asked, mock.answers = [], []
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{mock.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        yield mock
        mock.shutdown()


GOOD = 200, f"{KEY} says [declare] or [call]", "stop"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((401, f"{KEY} is wrong", "stop"), "gave an error"),
        ((500, "", "stop"), "gave an error"),
        ((200, "", "stop"), "empty reply"),
        ((200, None, "stop"), "empty reply"),
        ((200, "[declare] or maybe", "length"), "cut its reply off"),
    ],
)
def test_a_servers_fault_gets_one_line_and_loses_nothing(cli, server, fault, message):
    words = "evaluate", "chat:org/model:7b", *SHORT, "--choices", 21, "--out", "out"
    server.answers = [*[GOOD] * 8, fault]
    failed = cli(*words, status=1)
    assert message in failed.err.splitlines()[-1]
    server.answers, server.asked = [GOOD], []
    done = cli(*words)
    assert "(20 choices, 0 unreadable)" in done.out
    assert [it["model"] for it in server.asked] == ["org/model:7b"] * 12
    written = b"".join(it.read_bytes() for it in Path("out").iterdir()).decode(errors="replace")
    assert KEY not in failed.err + done.err + done.out + written


def test_a_server_that_is_down(cli, server):
    server.shutdown(), server.server_close()
    assert "does not answer" in cli("evaluate", "chat:model", *SHORT, status=1).err


def test_a_model_that_cannot_play_is_stopped_early(cli, server):
    server.answers = [(200, "Once upon a time", "stop")]
    assert "Once upon a time" in cli("evaluate", "chat:model", *SHORT, status=1).err
    assert len(server.asked) == 20
