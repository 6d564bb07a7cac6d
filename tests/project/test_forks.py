"""A copy of the source with one fact of the game changed gives true figures, or says why not."""

import re
import shutil

import pytest

from support import ROOT, python

CHECK = """
import smackdown_env as sd, numpy as np
from smackdown_agents import load
from smackdown_env.solver import best_response, exploitability
from smackdown_training.matches import play_match

assert "fork" in sd.__file__
rules, opponent = sd.Rules.preset("bluff", max_rounds=2), load("threshold:6-8")
try:
    reply, wins = best_response(rules, opponent)
    unsorted = exploitability(rules, lambda observations, masks: opponent(observations, masks))
    played = play_match(rules, reply, opponent, deals=2_000_000).overall
    assert abs(wins.lower - unsorted.lower) < 1e-9, (wins, unsorted)
    assert abs(wins.lower - played.mean) < 2 * played.margin < 0.01, (wins, played)
    print("true at two")
    rules = sd.Rules.preset("trap", max_rounds=1, num_players=3)
    reply, wins = best_response(rules, opponent)
    played = play_match(rules, reply, opponent, deals=2_000_000).overall
    assert abs(wins.lower - played.mean) < 2 * played.margin, (wins, played)
    print("true at three")
except NotImplementedError as error:
    print(error)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new", "told"),
    [
        ("combinations", '"Dirty play", "Q-K"', '"Dirty play", "K-K"', "true at two.*fourier.py"),
        (
            "combinations",
            '"Dirty play", "Q-K"',
            '"Dirty play", "9-K"',
            "^no combination.*lattice.py",
        ),
        ("rules", "HAND_SIZE = 4", "HAND_SIZE = 3", "true at two.true at three"),
        ("cards", "SUITS = 4", "SUITS = 3", "true at two.*four suits"),
    ],
)
def test_a_fork(tmp_path_factory, file, old, new, told):
    folder = tmp_path_factory.mktemp("fork")
    shutil.copytree(
        ROOT / "smackdown_env", folder / "smackdown_env", ignore=lambda *_: ["__pycache__"]
    )
    path = folder / f"smackdown_env/game/{file}.py"
    assert old in path.read_text(encoding="utf-8")
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    assert re.search(told, python("-c", CHECK, cwd=folder), re.S)
