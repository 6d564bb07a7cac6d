import json
import shutil
import socket
import threading

import pytest
from fastapi.testclient import TestClient

from smackdown_agents import load
from smackdown_agents.specs import PRETRAINED
from smackdown_env.solver import explain
from smackdown_training.web import games, jobs
from smackdown_training.web.app import make_app
from support import wait_for

TRAP = {"game": "trap", "players": 2}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    own = shutil.copy(PRETRAINED["ppo-trap"], tmp_path_factory.mktemp("web") / "<b>mine")
    return TestClient(make_app([str(own)], 8000), base_url="http://127.0.0.1:8000")


@pytest.fixture
def ask(client):
    """Waits for slow work, as the page does."""

    def ask(path, body=None, status=200, **query):
        def finished():
            response = client.request(
                "POST" if body else "GET", f"/api/{path}", json=body, params=query
            )
            return response.status_code != 202 and [response]

        (response,) = wait_for(finished)
        assert response.status_code == status, response.text
        return response.json()

    return ask


def move(ask, view, action):
    return ask(f"games/{view['id']}/move", {"action": action, "moves": view["moves"]})


@pytest.mark.parametrize(("game", "players"), [("trap", 2), ("bluff", 4), ("classic", 12)])
def test_hidden_cards_and_answers_never_reach_the_browser(ask, game, players):
    view = ask("games", {"game": game, "players": players, "opponents": ["random"], "seed": 0})
    for turn in range(60):
        others = view["scene"]["seats"][1:]
        folded = [seat for seat in others if "folded" in seat["note"]]
        for seat in others if view["position"] else folded:
            assert {tuple(card.values()) for card in seat["cards"]} == {(None, False, False)}
            assert seat["holding"] == ""
        if view["position"]:
            assert not any(it in json.dumps(view) for it in ("calls", "folds", "called", "folded"))
        view = move(ask, view, ["pass", "declare"][turn % 2] if view["position"] else "deal")
    assert view["deals"] > 5
    assert sum(view["totals"]) == 0


def test_a_repeated_move_is_made_once_and_games_are_separate(ask):
    one, two = (ask("games", {**TRAP, "opponents": ["never"], "seed": 1}) for _ in range(2))
    assert move(ask, one, "pass") == move(ask, one, "pass") == ask(f"games/{one['id']}")
    assert ask(f"games/{two['id']}") == two
    assert (
        "not over" in ask(f"games/{two['id']}/move", {"action": "deal", "moves": 0}, 400)["error"]
    )


def test_the_hint_and_the_coach_give_explains_figures(ask):
    view, total = ask("games", {**TRAP, "opponents": ["random"], "seed": 1}), 0
    while view["deals"] < 3:
        if position := view["position"]:
            found = explain(
                "trap", load("nash", "trap"), position["hand"], position["place"], load("random")
            )
            assert ask(f"games/{view['id']}/hint")["pass_value"]["value"] == pytest.approx(
                found.pass_value
            )
            total += max(0, found.declare_value - found.pass_value)
        view = move(ask, view, "pass" if position else "deal")
    assert ask(f"games/{view['id']}/coach")["given_away"] == pytest.approx(total)
    assert total > 0


def test_exploring(ask):
    subject = {**TRAP, "agent": "eager", "place": 1}
    grade = ask("grade", **subject)
    assert grade["figure"] == "0.08038386 (exact)"
    assert grade["mistakes"][0]["says"] == "declares 100%, should pass"
    chart = ask("chart", **subject)
    cell = chart["columns"][2][chart["rows"].index("DIRTY_PLAY")]
    found = ask("explain", hand=cell["hands"][0], against="own-1", **subject)
    assert (found["round"], found["combination"], found["declares"]) == (
        3,
        "DIRTY_PLAY",
        cell["chance"],
    )


def test_an_impossible_hand_waits_for_no_slow_work(ask, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_RUNNING", 0)
    answer = ask("explain", status=400, hand="A A A A A", agent="nash", **TRAP)
    assert "5 cards of rank A" in answer["error"]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"opponents": ["os:system"]}, "not an agent on offer"),
        ({"opponents": [str(PRETRAINED["ppo-trap"])]}, "not an agent on offer"),
        ({"opponents": ["nash"], "players": 3}, "only at 2 players"),
        ({"opponents": []}, "choose one opponent"),
        ({"players": 13}, "from 2 to 12"),
        ({"players": "many"}, "players: "),
        ({"game": "poker"}, "not a game on offer"),
    ],
)
def test_the_browser_chooses_only_among_what_is_offered(ask, wrong, message):
    assert message in ask("games", {**TRAP, "opponents": ["eager"]} | wrong, 400)["error"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.invalid:8000"},
        {"Host": "127.0.0.1:8001"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(client, headers):
    assert client.get("/api/offer", headers=headers).status_code == 403


def test_the_page_comes_from_this_server_alone(client):
    page = client.get("/", headers={"Origin": "http://127.0.0.1:8000"})
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert "http" not in page.text


def test_limits(client, ask, monkeypatch):
    assert client.post("/api/games", content=" " * 5000).status_code == 413
    assert client.post("/api/games", content=iter([b"{}"])).status_code == 413
    monkeypatch.setattr(games, "MAX_GAMES", 0)
    held = games.Games()
    held.add(game := type("Held", (), {"id": "oldest"}))
    with pytest.raises(games.UnknownGameError):
        held[game.id]
    assert "no longer holds" in ask("games/nothing", status=404)["error"]


def test_slow_work_reports_progress_and_has_a_limit(monkeypatch):
    monkeypatch.setattr(jobs, "MAX_RUNNING", 1)
    work, go_on = jobs.Jobs(), threading.Event()

    def slow(job):
        job.tell("Counting", 0.5)
        return go_on.wait(60)

    with pytest.raises(jobs.Pending):
        work.result("slow", slow)
    with pytest.raises(jobs.BusyError):
        work.result("other", slow)
    go_on.set()
    work._jobs["slow"].done.wait(60)
    assert work.result("slow", None) is True


def test_a_busy_port_gets_one_line(refused):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another --port" in refused("web", "--port", taken.getsockname()[1])
