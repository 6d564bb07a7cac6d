import json
import mimetypes
import shutil
import socket
import threading
import time
from unittest.mock import DEFAULT, Mock

import numpy as np
import pytest
from fastapi.testclient import TestClient

import smackdown_env as sd
from smackdown_agents import load
from smackdown_agents.kinds import PRETRAINED
from smackdown_env.solver import best_response, explain
from smackdown_training.matches import play_match
from smackdown_training.playing.coach import Choice, Coach
from smackdown_training.playing.human_game import HumanGame, Position
from smackdown_training.web import games, jobs
from smackdown_training.web.app import make_app
from support import wait_for

TRAP = {"game": "trap", "players": 2}
BLUFF = {"game": "bluff", "players": 2}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return str(shutil.copy(PRETRAINED["ppo-trap"], tmp_path_factory.mktemp("web") / "<b>mi,ne"))


@pytest.fixture(scope="module")
def client(own):
    return TestClient(make_app([own]), base_url="http://127.0.0.1:8000")


def reviewed(coach):
    while coach.unreviewed:
        coach.review_next()
    return coach.lines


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


def test_the_hint_and_the_coach_have_the_best_response_playing_on(ask):
    view, total = ask("games", {**TRAP, "opponents": ["random"], "seed": 1}), 0
    best = best_response("trap", load("random")).policy
    while view["deals"] < 3:
        if position := view["position"]:
            found = explain("trap", best, position["hand"], position["place"], load("random"))
            hint = ask(f"games/{view['id']}/hint")
            assert hint["pass_value"]["value"] == pytest.approx(found.pass_value)
            total += max(0, found.declare_value - found.pass_value)
        view = move(ask, view, "pass" if position else "deal")
    assert ask(f"games/{view['id']}/coach")["given_away"] == pytest.approx(total, abs=0.005)
    assert total > 0


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3])
def test_the_coachs_total_is_the_real_gap(players):
    rules, opponent = sd.Rules.preset("tiny", num_players=players), load("threshold:K-A", "tiny")
    game = HumanGame(rules, [("", opponent)] * (players - 1), 0)
    coach, totals = Coach(rules, load("eager")), [0]
    while game.deals < 300:
        while game.position:
            game.move(sd.Action.PASS)
        coach.unreviewed.extend(Choice(0, game.policies, *it) for it in game.choices)
        totals.append(reviewed(coach)["given_away"])
        game.deal()
    better, worse = (
        play_match(rules, it, opponent).overall.mean
        for it in (best_response(rules, opponent).policy, load("never"))
    )
    costs = np.diff(totals)
    assert costs.mean() == pytest.approx(better - worse, abs=3 * costs.std() / len(costs) ** 0.5)


def test_a_game_begins_with_a_choice(ask):
    wanted = {"game": "classic", "players": 12, "opponents": ["eager"]}
    for seed in range(10):
        view = ask("games", wanted | {"seed": seed})
        assert (view["position"] is not None, view["deals"], any(view["totals"])) == (
            True,
            0,
            False,
        )


@pytest.mark.parametrize("declarer", [0, 1])
def test_the_chart_is_of_the_chosen_declarer_and_offers_only_real_positions(ask, declarer):
    moment = {"game": "bluff", "players": 3, "agent": "random", "place": 2, "declarer": declarer}
    chart = ask("chart", against=["never", "eager"], **moment)
    assert [len(chart["columns"]), chart["declarer"]] == [declarer, declarer]
    for cell in filter(None, chart["columns"][0][:2] if declarer else ()):
        assert len(set(cell["hands"])) == len(cell["hands"]) > 1
        asked = moment | {"hand": cell["hands"][0], "against": ["never", "eager"]}
        assert ask("explain", **asked)["round"] == 1


def test_exploring(ask, own):
    subject = {**TRAP, "agent": "eager", "place": 1}
    grade = ask("grade", **subject)
    subject["against"] = own
    assert grade["figure"] == "0.08038386 (exact)"
    assert grade["mistakes"][0]["says"] == "declares 100%, should pass"
    chart = ask("chart", **subject)
    cell = chart["columns"][2][chart["rows"].index("DIRTY_PLAY")]
    found = ask("explain", hand=cell["hands"][0], **subject)
    assert (found["round"], found["combination"], found["declares"]) == (
        3,
        "DIRTY_PLAY",
        cell["chance"],
    )


def test_an_impossible_hand_waits_for_no_slow_work(ask, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_UNFINISHED", 0)
    answer = ask("explain", status=400, hand="A A A A A", agent="nash", **TRAP)
    assert "5 cards of rank A" in answer["error"]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"opponents": ["os:system"]}, "not an agent on offer"),
        ({"opponents": [str(PRETRAINED["ppo-trap"])]}, "not an agent on offer"),
        ({"opponents": ["nash"], "players": 3}, "only for a small deck"),
        ({"opponents": []}, "0 opponents for 2 players"),
        ({"players": 13}, "from 2 to 12"),
        ({"players": "many"}, "players: "),
        ({"game": "poker"}, "poker"),
    ],
)
def test_the_browser_chooses_only_among_what_is_offered(ask, wrong, message):
    assert message in ask("games", {**TRAP, "opponents": ["eager"]} | wrong, 400)["error"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.invalid:8000"},
        {"Host": "127.0.0.1.elsewhere.invalid"},
        {"Host": "127.0.0.1:9000", "Origin": "http://127.0.0.1:8000"},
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
    assert client.post("/api/games", content=iter([b" " * 3000] * 2)).status_code == 413
    padded = {"Content-Length": "0000000000100000"}
    assert client.post("/api/games", content=" " * 100_000, headers=padded).status_code == 413
    monkeypatch.setattr(games, "MAX_GAMES", 1)
    held = games.HeldGames()
    held.add(game := type("Held", (), {"id": "oldest"}))
    held.add(type("Held", (), {"id": "newest"}))
    with pytest.raises(games.UnknownGameError):
        held[game.id]
    assert "no longer holds" in ask("games/nothing", status=404)["error"]


def test_slow_work_reports_progress_and_has_a_limit(monkeypatch):
    monkeypatch.setattr(jobs, "MAX_UNFINISHED", 1)
    work, go_on = jobs.Jobs(1), threading.Event()

    def slow(job):
        job.tell("Counting", 0.5)
        return go_on.wait(60)

    def progress():
        with pytest.raises(jobs.Pending) as pending:
            work.result("slow", slow)
        return pending.value.progress

    wait_for(lambda: progress() == {"doing": "Counting", "share": 0.5}, seconds=30)
    with pytest.raises(jobs.BusyError):
        work.result("other", slow)
    go_on.set()
    work._jobs["slow"].future.result(60)
    assert work.result("slow", None) is True


def test_a_busy_port_gets_one_line(refused):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another --port" in refused("web", "--port", taken.getsockname()[1])


def test_a_forwarded_port_works(client):
    forwarded = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.get("/api/offer", headers=forwarded).status_code == 200


def test_scripts_keep_their_type_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")
    client = TestClient(make_app([]), base_url="http://127.0.0.1")
    assert client.get("/main.js").headers["content-type"].startswith("text/javascript")


def test_work_that_nobody_waits_for_is_dropped(monkeypatch):
    monkeypatch.setattr(jobs, "_ABANDONED", 0.2)
    work = jobs.Jobs(1)

    def endless(job):
        while True:
            job.tell("Counting")
            time.sleep(0.01)

    for key in range(3):
        with pytest.raises(jobs.Pending):
            work.result(key, endless)
    assert wait_for(lambda: not work._jobs, seconds=30)


@pytest.mark.slow
def test_bayes_remembers_from_deal_to_deal_and_the_coach_knows(ask):
    view = ask("games", {"game": "bluff", "players": 2, "opponents": ["bayes"], "seed": 0})
    while view["deals"] < 40:
        view = move(ask, view, "pass" if view["position"] else "deal")
    assert view["totals"][0] <= -30, "it learns to bet against one who always folds"
    coached = ask(f"games/{view['id']}/coach")
    assert coached["given_away"] > 20, "to fold to one who has learnt to bluff is costly"
    while not view["position"]:
        view = move(ask, view, "deal")
    while view["position"]:
        view = move(ask, view, "pass")
    last = ask(f"games/{view['id']}/coach")["choices"][-1]
    asked = {key: last[key] for key in ("hand", "place", "declarer") if last[key] is not None}
    asked |= BLUFF | {"agent": "nash", "against": "bayes", "plays_on": "best"}
    as_it_stood = ask("explain", held=view["id"], deal=last["deal"], **asked)
    assert as_it_stood["opponents"] == last["explanation"]["opponents"]
    assert as_it_stood["declare_value"] == last["explanation"]["declare_value"]
    assert as_it_stood["opponents"] != ask("explain", **asked)["opponents"]
    assert "no longer holds" in ask("explain", status=400, held=view["id"], **asked)["error"]


def test_three_player_bluff_has_a_trained_agent_and_no_memory(ask):
    table = ask("table", game="bluff", players=3)
    about = {it["name"]: it["about"] for it in table["agents"]}
    assert table["usual"] == "mmd-bluff-3p"
    assert "memory is off" in about["ppo-bluff-series"] and "ppo-trap" not in about


@pytest.mark.parametrize("game", ["classic", "tiny", "test-17"])
def test_a_table_offers_only_what_works_there(ask, game):
    table = ask("table", game=game, players=99)
    assert table["players"] == table["sizes"][-1] and table["stock"] > 0
    table, asked = ask("table", game=game), {"game": game, "players": 2, "agent": "random"}
    assert ask("hand", hand=table["hand"], **asked)["missing"] == 0
    for agent in table["agents"] if game != "classic" else ():
        assert ask("games", asked | {"opponents": [agent["name"]]})["position"]


def test_a_choice_that_the_adviser_would_make_too_still_shows_what_it_lost():
    rules, eager = sd.Rules(4, max_rounds=2, wager=4), load("eager")
    coach, strong = Coach(rules, eager), [load("threshold:A-A")] * 3
    coach.unreviewed.append(Choice(1, strong, Position("3 5 9 J", 1, 0), sd.Action.DECLARE))
    (row,) = reviewed(coach)["choices"]
    assert 3.8 < row["lost"] <= 4  # less the margin of the simulated call


def test_the_coach_charges_only_what_is_certain():
    coach, wary = Coach(sd.Rules(), load("eager")), [load("threshold:A-A")]
    for hand in ("2 4 6 7 9", "2 4 6 7 9 Q K", "2 3 4 6 7 9 Q K A A"):
        for action in (sd.Action.DECLARE, sd.Action.PASS):
            coach.unreviewed.append(Choice(1, wary, Position(hand, 0, None), action))
    found = reviewed(coach)
    assert found["given_away"] == pytest.approx(sum(it["lost"] for it in found["choices"]))
    assert not all(it["explanation"]["pass_value"]["exact"] for it in found["choices"])
    for row in found["choices"]:
        worths = [row["explanation"][f"{it}_value"] for it in ("pass", "declare")]
        certain = worths[not row["declared"]]["lower"] - worths[row["declared"]]["upper"]
        assert certain - 0.04 <= row["lost"] <= max(0, certain) + 1e-3


def test_a_deck_of_ones_own_has_a_short_name():
    deck = sd.Deck("9 10 J Q K A", combinations=["K-A", "A-A"], hand_size=2)
    client = TestClient(make_app([], sd.Rules(wager=2, deck=deck)), base_url="http://127.0.0.1")
    name = client.get("/api/offer").json()["home"]["game"]
    assert name == "own deck of 24 cards"
    assert client.get("/api/table", params={"game": name}).json()["game"] == name


def test_a_policy_for_any_game_is_the_usual_opponent_at_a_generated_game(ask):
    table = ask("table", game="test-17")
    (about,) = (it["about"] for it in table["agents"] if it["name"] == "ed-large")
    assert table["usual"] == "ed-large" and "never met this game" in about and "ceiling" in about
    assert ask("table", game="tiny")["usual"] == "nash"


def test_an_explanation_can_be_abandoned():
    def give_up():
        raise TimeoutError

    with pytest.raises(TimeoutError):
        explain("trap", load("never"), "2 3 4 5 6", progress=give_up)


def test_a_review_that_finds_no_choice_still_uses_up_its_number():
    """The server keeps each job by that number, and would take the next review for done."""
    coach = Coach(sd.Rules.preset("tiny"), load("eager"))
    coach.review_next()
    assert coach.reviews == 1 and coach.lines["choices"] == []


def test_a_review_that_fails_does_not_hold_up_the_next():
    coach, eager = Coach(sd.Rules(), load("eager")), [load("eager")]
    coach.weigh = Mock(wraps=coach.weigh, side_effect=[MemoryError("no room"), DEFAULT])
    coach.unreviewed.extend(
        [Choice(1, eager, Position("2 4 6 7 9", 0, None), sd.Action.DECLARE)] * 2
    )
    failed, done = reviewed(coach)["choices"]
    assert "MemoryError: no room" in failed["error"] and "lost" in done
