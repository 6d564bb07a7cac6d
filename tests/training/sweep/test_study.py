"""A sweep's held-out list, its baselines and intervals, and its final list."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from matplotlib.figure import Figure
from PIL import Image
from scipy import stats

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import exploitability
from smackdown_training import evaluate
from smackdown_training.commands.sweep import _as_begun
from smackdown_training.settings.reading import make_settings
from smackdown_training.sweep.baselines import Baselines
from smackdown_training.sweep.curves import draw_curves
from smackdown_training.sweep.folder import SweepFolder
from smackdown_training.sweep.summary import Group
from smackdown_training.sweep.tables import headline
from support import ROOT

STORED = ROOT / "tests/fixtures/sweep-v5"


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def group(figures, **settings):
    """Of runs on a list that end with these held-out figures."""
    settings = make_settings({"rules": "train:2", "held_out": "validation:3"} | settings)
    start = {
        "steps": 0,
        "seconds": 0,
        "exploitability": 1,
        "exploitability_lower": 1,
        "held_out": 1,
    }
    curves = [[start, start | {"steps": 9, "seconds": 1, "held_out": it}] for it in figures]
    seeds = list(range(len(figures)))
    finals = [{"exploitability": 1, "held_out": it} for it in figures]
    return Group({}, settings, list(map(str, seeds)), seeds, finals, curves)


def test_a_stored_sweep_keeps_test_and_no_new_trial_has_an_old_name(tmp_path):
    folder = Path(shutil.copytree(STORED, tmp_path / "old"))
    old, plan = {it.name for it in folder.glob("*-seed0")}, folder / "sweep.yaml"
    fresh, _ = _as_begun(plan, tmp_path / "new")
    assert {it.settings.held_out for it in fresh} == {"validation"}
    assert not old & {it.name for it in fresh}

    plan.write_text(f"{plan.read_text()}grid: {{tables: [128, 64]}}\n")
    trials, defaults = _as_begun(plan, folder)
    assert {it.settings.held_out for it in trials} == {"test"}
    assert old < {it.name for it in trials}
    SweepFolder(folder, plan, defaults.kept)
    for name in old:
        shutil.rmtree(folder / name)
    assert _as_begun(plan, folder)[0] == trials


def test_the_baselines_are_graded_on_each_columns_own_games():
    table = headline([group([0.5], wager=2)], Baselines(["eager", "mmd-bluff"]))
    assert table.header == ["", "on train:2", "on validation:3"]
    assert [it[0] for it in table.baselines] == ["random", "the best threshold rule", "eager"]
    for column, name in enumerate(["train:2", "validation:3"], start=1):
        found = evaluate(name, "eager", wager=2).games
        figures = found.random.upper, found.threshold, found.mean.upper
        assert [it[column] for it in table.baselines] == [f"{it:.4f}" for it in figures]
    assert "mmd-bluff has no figure" in table.caption
    assert table.rows == [["the settings", "1.0000", "0.5000"]]


def test_a_baseline_that_learnt_the_held_out_games_says_so():
    table = headline([group([0.5], rules="test:1", held_out="train:2")], Baselines(["mmd-train"]))
    assert "mmd-train learnt from 2 of these 2 games" in table.caption


def test_a_grid_over_house_rules_has_baselines_for_each():
    groups = [group([0.5], wager=it) for it in (1, 2)]
    names = [it[0] for it in headline(groups, Baselines()).baselines]
    assert "random, at validation:3, wager=2.0, 2 players" in names and "random" not in names


@pytest.mark.parametrize("figures", [[0.4], [0.4, 0.45, 0.47]])
def test_the_held_out_curve_is_the_strong_line_with_students_band(monkeypatch, figures):
    drawn = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: drawn.append(figure))
    draw_curves([group(figures)], Baselines())
    axes = drawn[0].axes[1]
    strong, faint, coin, _ = axes.lines
    assert strong.get_ydata()[-1] == pytest.approx(np.mean(figures))
    assert strong.get_linewidth() > faint.get_linewidth() and "validation:3" in axes.get_ylabel()
    assert coin.get_ydata()[0] == pytest.approx(
        exploitability("validation:3", load("random")).upper
    )
    assert len(axes.collections) == (len(figures) > 1)
    for band in axes.collections:
        ends = sorted({y for x, y in band.get_paths()[0].vertices if x > 0})
        assert ends == pytest.approx(stats.ttest_1samp(figures, 0).confidence_interval())


@pytest.mark.slow
def test_the_example_of_a_study_at_a_small_size(cli):
    shutil.copytree(ROOT / "examples/study", ".", dirs_exist_ok=True)
    plan = yaml.safe_load(Path("study.yaml").read_text())
    plan["settings"] |= {"rules": "train:4", "held_out": "validation:4", "steps": 3e4, "reports": 1}
    Path("study.yaml").write_text(yaml.safe_dump(plan | {"seeds": [0, 1], "final": "test:4"}))
    cli("sweep", "study.yaml", "--workers", 1)

    folder = Path("sweeps/study")
    table = [
        line.strip("| ").split(" | ") for line in (folder / "final.md").read_text().split("\n")
    ]
    on_test = {row[0]: row[2] for row in table[2:] if len(row) == 3}
    assert table[0] == ["on validation:4", "on test:4"] and len(on_test) == 5
    assert on_test["mmd-train"] == f"{exploitability('test:4', load('mmd-train')).upper:.4f}"
    for variant in plan["variants"]:
        tried = [it for it in rows_of(folder / "summary.csv") if it["variant"] == variant]
        best, other = sorted(tried, key=lambda it: float(it["held_out_mean"]))
        assert other["final_mean"] == ""
        agents = [load(folder / it) for it in best["trials"].split()]
        figures = [exploitability(sd.games("test:4"), it).upper for it in agents]
        low, high = stats.ttest_1samp(figures, 0).confidence_interval()
        name = f"{variant}, learning\\_rate={best['learning_rate']}"
        assert on_test[name] == f"{np.mean(figures):.4f} ± {(high - low) / 2:.4f}"
    assert Image.open(folder / "final.png").width > 600

    del plan["final"]
    Path("study.yaml").write_text(yaml.safe_dump(plan | {"seeds": [0, 1]}))
    assert "8 done, 0 to run" in cli("sweep", "study.yaml").out
    assert not list(folder.glob("final.*"))


def test_a_band_that_reaches_zero_is_cut_off_only_there(monkeypatch):
    drawn = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: drawn.append(figure))
    draw_curves([group([0.01, 0.05])], Baselines())
    axes = drawn[0].axes[1]
    corners = axes.collections[0].get_paths()[0].vertices
    assert axes.get_yscale() == "log" and corners[:, 1].min() == axes.get_ylim()[0] > 0
    assert (corners[corners[:, 0] == 0, 1] == 1).all()
