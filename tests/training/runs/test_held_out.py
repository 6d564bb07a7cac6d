"""The list that a run is graded on, and the sample of the list that it learns from."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as some

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load
from smackdown_env.game.task import Task
from smackdown_env.intervals import Bounds
from smackdown_env.solver import exploitability
from smackdown_training.evaluation.sample import in_a_list_of, sample_of
from smackdown_training.settings.reading import load_settings
from support import ROOT

FIXTURES = ROOT / "tests/fixtures"
QUICK = "algorithm=mmd", "steps=1", "reports=1", "threads=1", "pictures=false"


def linear(inputs, outputs):
    return torch.nn.Linear(inputs, outputs)


def test_a_run_names_its_held_out_list_everywhere(cli):
    assert load_settings(None, ["rules=train:2"]).held_out == "validation"
    words = "rules=train:2", "held_out=Validation:3", "wager=2"
    printed = cli("train", *QUICK[:-1], *words, "--out", "run").out
    games = [sd.Rules.preset(f"validation-{it}", wager=2) for it in range(3)]
    figure = exploitability(games[0], load("run")).upper
    results = json.loads(Path("run/results.json").read_text())["held_out"]
    assert results["name"] == "validation:3" and "On validation:3, which" in printed
    assert [it["rules"] for it in results["games"]] == [it.to_data() for it in games]
    assert results["games"][0]["exploitability"]["upper"] == pytest.approx(figure)
    for name in ("metrics.csv", "learning_curve.csv"):
        assert "validation:3" in Path("run", name).read_text()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("tiny", "must name a list"),
        ("[test]", "must name a list"),
        ("test:101", "100"),
        ("large", "1,000 games at most"),
    ],
)
def test_only_a_list_can_be_held_out(refused, value, message):
    assert message in refused("train", "rules=train:2", f"held_out={value}")


def test_a_run_at_one_game_does_not_use_it():
    with pytest.warns(UserWarning, match="does not use the setting held_out"):
        load_settings(None, ["rules=tiny", "held_out=test"])


@pytest.mark.parametrize(
    ("held_out", "note"),
    [("validation", "learnt from 2 of the 200 games of validation"), ("null", "")],
)
def test_a_list_that_was_learnt_from_gives_no_held_out_figure(cli, held_out, note):
    done = cli("train", *QUICK, "rules=validation:2", f"held_out={held_out}", "--out", "run")
    assert note in done.err and "never played" not in done.out
    assert "held_out" not in Path("run/metrics.csv").read_text()


def test_a_stored_run_keeps_test(refused):
    config = Path(shutil.copytree(FIXTURES / "mmd-list-run-v5", "old"), "config.yaml")
    assert load_settings(config).held_out == "test"
    assert load_settings(config, ["held_out=validation"]).held_out == "validation"
    config.write_text(f"{config.read_text()}held_out: validation\n")
    assert "began with held_out: test" in refused("train", "--resume", "old")
    at_one_game = FIXTURES / "mmd-run-v2/config.yaml"
    assert load_settings(at_one_game, ["rules=train:2", "max_rounds=2"]).held_out == "validation"


@given(some.integers(2, 60), some.integers(1, 70))
def test_a_sample_has_no_game_twice(length, size):
    whole = Task.of(f"train:{length}")
    sample = set(sample_of(whole, size).games)
    assert len(sample) == min(size, length) and sample <= set(whole.games)


def test_a_sample_never_changes():
    sample = sample_of(Task.of("train"), 4).games
    assert list(sample) == [sd.Rules.preset(f"train-{it}") for it in (211, 439, 605, 814)]


def test_a_samples_interval_is_students_for_a_finite_list():
    found = in_a_list_of(12, [Bounds(it, it) for it in (4, 5, 6)])
    assert (
        found == pytest.approx((5 - 9.924843 / 2, 5 + 9.924843 / 2), abs=1e-6) and not found.exact
    )


def test_a_sampled_mean_is_not_given_as_the_whole_lists(cli, monkeypatch):
    monkeypatch.setattr("smackdown_training.evaluation.sample._MOST_FOR_OWN_CODE", 8)
    small = {"algorithm": "mmd", "steps": 1, "reports": 1, "held_out": None, "threads": 1}
    run = st.train(rules="train:20", network=linear, **small, out="run", quiet=True)
    games = json.loads(Path("run/results.json").read_text())["games"]
    mean = np.mean([exploitability(it["name"], run.policy).upper for it in games["games"]])
    assert (len(games["games"]), games["sampled_from"]) == (8, 20)
    assert [it["sampled_games"] for it in run.curve] == [8, 8]
    assert run.curve[-1]["exploitability"] == pytest.approx(mean)
    assert run.exploitability.middle == pytest.approx(mean) and not run.exploitability.exact
    drawn = csv.DictReader(Path("run/learning_curve.csv").read_text().splitlines())
    assert {it["games"] for it in drawn} == {"a sample of 8 games of train:20"}

    monkeypatch.setattr("smackdown_training.evaluation.sample._MOST_FOR_OWN_CODE", 50)
    printed = cli("train", "--resume", "run", "--trust-code").out  # which keeps its sample
    assert "a fixed sample of 8 of its 20 games" in printed and "(exact)" not in printed


@pytest.mark.slow
def test_a_run_on_large_is_graded_on_a_sample(cli):
    printed = cli("train", *QUICK, "rules=large", "held_out=validation:2").out
    assert "a fixed sample of 1,000 of its 50,000 games" in printed


def test_a_samples_interval_covers_the_mean_of_skewed_figures():
    rng = np.random.default_rng(0)
    figures = rng.lognormal(sigma=0.8, size=1000)
    samples = (figures[np.arange(0, 1000, 20) + rng.integers(20, size=50)] for _ in range(1000))
    found = (in_a_list_of(1000, [Bounds(it, it) for it in each]) for each in samples)
    assert np.mean([it.lower <= figures.mean() <= it.upper for it in found]) >= 0.95
