"""A curve has one method, for its rows and for the lines beside them."""

import csv
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load
from smackdown_agents.files import read_agent
from smackdown_agents.kinds import PRETRAINED
from smackdown_env.game.task import Task
from smackdown_env.solver import Bounds, exploitability, limits
from smackdown_training.evaluation.curve import HORIZON, bounds_in, by_one_method, horizon_of
from smackdown_training.reports.figures import scale_to
from smackdown_training.reports.pictures import draw_learning_curve
from smackdown_training.runs.checkpoint import load_checkpoint, save_checkpoint
from smackdown_training.runs.metrics import status_of
from smackdown_training.settings.reading import load_settings
from smackdown_training.sweep.baselines import Baselines
from smackdown_training.sweep.curves import draw_curves
from smackdown_training.sweep.summary import Group

CLASSIC = sd.Rules.preset("classic")
SMALL = {"algorithm": "mmd", "steps": 20_000, "reports": 2, "eval_deals": 100, "pictures": False}


@pytest.fixture
def shallow(monkeypatch):
    """Horizons of 8 and 10 cards stand for those of 12 and 16, which take longer."""
    monkeypatch.setitem(limits._HANDS_IN_A_SECOND, True, 20_000)
    monkeypatch.setitem(limits._HANDS_IN_SECONDS, True, 80_000)
    assert [limits.quick_horizon(CLASSIC, [], it) for it in (1, 5)] == [8, 10]


def at(horizon, policy):
    return exploitability(CLASSIC, policy, tolerance=0, horizon=horizon)


def drawn(curve):
    """The bounds in the picture's CSV, by line."""
    draw_learning_curve(Path("picture.png"), "mine", curve, Task.of(CLASSIC))
    lines = {}
    for row in csv.DictReader(Path("picture.csv").read_text().splitlines()):
        if row["metric"] == "exploitability":
            assert row["value"] == ""
            lines.setdefault(row["line"], []).append((float(row["lower"]), float(row["upper"])))
    return lines


def lengthened(run):
    config = run.folder / "config.yaml"
    config.write_text(config.read_text().replace("steps: 20000", "steps: 40000"))
    return st.train(resume=run.folder, quiet=True)


def test_a_new_curve_at_classic_looks_as_far_as_the_final_report():
    assert horizon_of([], Task.of(CLASSIC)) == 16
    assert horizon_of([], Task.of("trap")) is None


def test_every_row_and_line_has_one_horizon(cli, shallow, monkeypatch):
    monkeypatch.setattr("smackdown_training.evaluation.grader.quick_horizon", lambda *_: 11)
    run = st.train(**SMALL, quiet=True)
    assert bounds_in(run.curve[-1]) == at(10, run.policy) != run.exploitability
    run = lengthened(run)
    assert [row[HORIZON] for row in run.curve] == [10] * 4
    lines = drawn(run.curve)
    assert lines["mine"] == [bounds_in(row) for row in run.curve]
    assert (lines["eager"], lines["random"]) == ([at(10, load("eager"))], [at(10, load("random"))])
    assert lines["eager"][0][0] == 0  # it is perfect


def test_a_stored_run_goes_on_by_its_own_method(cli, shallow, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(limits._HANDS_IN_SECONDS, True, 20_000)
        run = st.train(**SMALL, quiet=True)
    path, own = run.folder / "checkpoint.safetensors", at(8, run.policy)
    state = load_checkpoint(path, run.settings)
    for row in state["curve"]:
        del row[HORIZON]
    state["curve"][-1] |= {"exploitability_lower": 0.08, "exploitability": 0.0801}
    save_checkpoint(path, run.settings, state)
    run = lengthened(run)
    assert [bounds_in(it) for it in run.curve[2:]] == [own, at(8, run.policy)]


def test_a_final_reports_figure_is_left_out_of_a_stored_curve(cli):
    curve = read_agent(PRETRAINED["ppo-classic"]).curve
    assert by_one_method(curve, Task.of(CLASSIC)) == curve
    for row in (curve[6], curve[-1]):
        row |= {"exploitability_lower": 1.6e-5, "exploitability": 5.2e-5}
    lines = drawn(curve)
    assert len(lines["mine"]) == len(curve) - 2
    assert lines["eager"] == [at(12, load("eager"))]
    assert lines["eager"][0][1] <= min(upper for _, upper in lines["mine"])


@pytest.mark.slow
def test_a_sweep_draws_both_bounds_and_its_baseline_by_the_rows_method(monkeypatch):
    curve, figures = read_agent(PRETRAINED["ppo-classic"]).curve, []
    curve[-1] |= {"exploitability_lower": 1.6e-5, "exploitability": 5.2e-5}
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    draw_curves([Group({}, load_settings(None), ["a"], [0], [{}], [curve])], Baselines())
    lower, upper, *levels = (it.get_ydata() for it in figures[0].axes[0].lines)
    np.testing.assert_equal(np.transpose([lower, upper]), [bounds_in(it) for it in curve[:-1]])
    assert tuple(it[0] for it in levels) == at(12, load("random"))


@pytest.mark.parametrize(
    ("low", "scale"),
    [
        (Bounds(0.002, 0.002), "log scale"),
        (Bounds(0, 0.0024), "log scale above 0.01"),
        (Bounds(1e-7, 5e-5), "log scale above 0.0001"),
        (Bounds(0, 0), "log scale above 0.1"),
        (Bounds(0, 0.2), "linear scale"),
    ],
)
def test_a_log_axis_ends_where_the_bounds_stop_telling(low, scale):
    axes = Figure().subplots()
    axes.plot([*low, 0.3])
    assert scale_to(axes, [low, Bounds(0.3, 0.3)]) == scale
    assert axes.get_ylim()[0] < low.lower and axes.get_ylim()[1] > 0.3


def test_an_upper_bound_is_rounded_up():
    assert status_of({"exploitability": 0.00241, "exploitability_lower": 0}).endswith("most 0.0025")
