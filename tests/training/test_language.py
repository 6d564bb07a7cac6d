import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import TextActor, TextPolicy, load
from smackdown_env.game.cards import format_cards, parse_cards
from smackdown_env.policies.actor import twin_of
from smackdown_env.solver import explain, exploitability
from smackdown_training import positions
from smackdown_training.learners.rollouts.collector import Collector
from support import DECLARE


@pytest.mark.parametrize("game", ["tiny", "test-5", sd.Rules(penalty=1, max_rounds=2), "classic"])
def test_a_row_is_what_an_actor_would_be_asked(game):
    rules, nash = sd.env(game).rules, load("nash", game)
    rows = positions(game, count=12, seed=1)
    assert rows == json.loads(json.dumps(rows, allow_nan=False)) == positions(game, 12, 1)
    for row in rows[: 2 if game == "classic" else None]:
        hand, place = parse_cards(row["hand"]), row["place"]
        spare = rules.deck.without(hand)[: len(hand) + place - (not row["answering"])]
        hands = [format_cards(it) for it in ([spare, hand] if place else [hand, spare])]
        state = sd.State.from_hands(rules, hands)
        view = (state.apply(DECLARE) if row["answering"] else state).view(place)
        assert (row["prompt"], row["position"]) == (TextActor.prompt(view), view.text())
        assert row["prompt"].split("\n\n")[1] == row["position"]
        assert row["observation"] == view.observation.tolist()
        assert TextActor.read(row["answers"][0], view) == DECLARE in view.legal_actions()
        if row["pass_value"] is not None:
            found = explain(rules, nash, view, playing_on=None)
            assert row["equilibrium"] == found.declares
            assert row["declare_value"] == pytest.approx(found.declare_value)
            assert abs(row["pass_value"] - found.pass_value) <= row["margin"] + 1e-9


def test_rows_follow_play_but_reach_every_choice():
    seen = Counter(it["prompt"] for it in positions("tiny", 20_000))
    assert len(seen) == 57
    first_turns = sum(count for prompt, count in seen.items() if "first turn" in prompt)
    play = Collector("tiny", 20_000).play(load("nash", "tiny"), np.random.default_rng(0))
    assert first_turns / 20_000 == pytest.approx(0.7 * 20_000 / len(play) + 0.3 / 8, abs=0.015)
    games = Counter(it["game"] for it in positions(["tiny", "test-1", "test-2"], 31))
    assert sorted(games.values()) == [10, 10, 11]


def test_the_command(cli, refused):
    printed = cli("positions", "--rules", "tiny", "--count", 5, "--unnamed-combination").out
    rows = [json.loads(it) for it in printed.splitlines()]
    assert rows == positions("tiny", 5, name_combination=False)
    assert not any("combination" in it["position"] for it in rows)
    Path("mine").write_text("mine")
    assert "exists" in refused("positions", "tiny", "--out", "mine")
    assert "for 2 players" in refused("positions", "tiny", "--players", 3)
    assert "nowhere" in refused("positions", "tiny", "--count", 10**7, "--out", "nowhere/rows")


def test_rows_come_from_every_round_of_a_long_game():
    rows = positions("classic", 300)
    assert {len(it["hand"].split()) for it in rows} >= set(range(5, 26))
    assert all(it["pass_value"] is not None for it in rows if len(it["hand"].split()) < 9)


def test_a_game_with_hardly_a_choice_gives_rows_or_a_refusal():
    def only(combination):
        return sd.Rules(max_rounds=1, deck=sd.Deck(combinations=[combination]), on_tie="end")

    rows = positions(only("A-A-A"), 50)
    assert len(rows) == 50 and all(it["hand"].count("A") >= 3 for it in rows)
    with pytest.raises(sd.SmackdownError, match="hardly ever has a choice"):
        positions(only("A-A-A-A"), 50)


def test_rows_that_do_not_fit_on_the_disk_are_a_failure(tmp_path):
    command = f"ulimit -f 100; {sys.executable} -m smackdown_training positions tiny --count 500"
    load("nash", "tiny")  # so that its file need not be written under the limit
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONUNBUFFERED": "1"}, "text": True}
    done = subprocess.run(["bash", "-c", f"{command} > rows"], capture_output=True, **options)
    assert done.returncode and "Traceback" not in done.stderr


def test_a_text_policy_asks_once_about_each_choice_and_is_graded_exactly(capsys):
    asked = []

    def chances(prompts, answers):
        assert len(prompts) <= 4
        assert all(
            f"[{bold}] or [{timid}]" in it
            for it, (bold, timid) in zip(prompts, answers, strict=True)
        )
        asked.extend(prompts)
        return ["A" in it.partition("You hold")[2].partition(".")[0] for it in prompts]

    policy = TextPolicy("tiny", chances, batch_size=4)
    assert exploitability("tiny", policy).lower == pytest.approx(0.41955267)  # as threshold:A
    assert len(asked) == 57 and set(asked) == {it["prompt"] for it in positions("tiny")}
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("game", "chances", "message"),
    [
        ("bluff", lambda *_: 1 / 0, "3,557,060 prompts.*most_prompts"),
        ("tiny", lambda prompts, _: [2] * len(prompts), "chances from 0 to 1"),
        ("tiny", lambda *_: [[0.5, 0.5]], "chances from 0 to 1"),
        ("tiny", lambda *_: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_what_a_text_policy_refuses(game, chances, message):
    with pytest.raises(sd.SmackdownError, match=message):
        TextPolicy(game, chances)


def test_a_prompt_has_no_ranges_and_may_leave_the_combination_unnamed():
    view, prompts = sd.State.from_hands("bluff", ["2 4 9 J K", "7 7 8 9"]).view(0), []
    for named in (True, False):
        actor = TextActor(lambda it: prompts.append(it) or "pass", name_combination=named)
        twin_of(actor).act(view)
    assert prompts[0].replace("Your best combination is 2 and 4.\n", "") == prompts[1] != prompts[0]
    assert not re.search(r"\w-\w", prompts[0])
