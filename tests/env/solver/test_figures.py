"""The solver against figures that were computed independently of it."""

import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.solver import Bounds, exploitability, solve, value
from smackdown_env.solver.core.lattice import lattice_of
from smackdown_env.solver.core.tree import exploitability_from
from smackdown_training.matches import play_match

EAGER = load("eager")


def assert_exactly(bounds, figure):
    assert bounds.exact
    assert bounds.lower == pytest.approx(figure, abs=1e-8)


@pytest.mark.parametrize("symmetric", [True, False])
def test_five_card_hands(symmetric):
    lattice = lattice_of(STANDARD_DECK, symmetric)
    hands = np.bincount(lattice.strengths(5), lattice.chances(5) * 2598960).round()
    assert hands.tolist() == [1719876, 234280, 234280, 10752, 10752, 24516, 256168, 108336]


@pytest.mark.parametrize(
    ("spec", "figure"), [("eager", 0.08038386), ("random", 0.10344199), ("never", 0.19517484)]
)
def test_exploitability_at_trap(spec, figure):
    policy = load(spec)
    assert_exactly(exploitability("trap", policy), figure)
    assert_exactly(exploitability("trap", lambda o, m: policy(o, m)), figure)


@pytest.mark.parametrize(("spec", "figure"), [("eager", 0.06939648), ("threshold:Q-K", 0.26680366)])
def test_values_at_trap(spec, figure):
    assert_exactly(value("trap", EAGER, load(spec)), figure)


def test_figures_are_in_stakes_per_deal():
    assert_exactly(value(sd.Rules.preset("trap", stake=5, on_tie="end"), EAGER, EAGER), 0.06939648)


def test_the_equilibrium_of_trap():
    reports = []
    found = solve("trap", progress=lambda *report: reports.append(report))
    assert found.exploitability.upper <= 1e-6
    assert found.exploitability == pytest.approx(exploitability("trap", found.policy), abs=1e-12)
    assert 0.0880217 - 2e-6 < found.value.lower < 0.0880229
    assert 0.0880217 < found.value.upper < 0.0880229 + 2e-6
    assert reports[-1][1] == found.exploitability.upper


def test_classic_within_bounds():
    first = value("classic", EAGER, EAGER, tolerance=1e-4)
    assert first.lower < 0.10299581 < first.upper <= first.lower + 1e-4
    lower, upper = exploitability("classic", EAGER, tolerance=1e-3)
    assert lower == 0 < upper <= 1e-3
    found = solve("classic", tolerance=1e-3)
    assert found.value.lower < 0.10299581 < found.value.upper
    assert play_match("classic", found.policy, EAGER, deals=10_000).overall.mean == 0


@pytest.mark.slow
def test_the_whole_of_classic():
    assert_exactly(value("classic", EAGER, EAGER, tolerance=0), 0.10299581)
    assert_exactly(exploitability("classic", EAGER, tolerance=0), 0)


@pytest.mark.slow
def test_play_to_the_last_card_agrees_with_the_engine():
    def late(observations, masks):  # asks for the complement method at every size
        rounds = observations[:, sd.OBSERVATION_LAYOUT["round"].start]
        declares = masks[:, 1] * 0.3 * (rounds > 0.6)
        return np.stack([0 * declares, declares, 1 - declares], axis=1)

    late.symmetric = True
    rules, never = sd.Rules(penalty=3), load("never")
    played = play_match(rules, late, never, deals=2_000_000).by_place[0]
    exact = value(rules, late, never, tolerance=0).lower
    assert exact == pytest.approx(played.mean, abs=2 * played.margin)


def test_bounds_are_never_shown_as_exact():
    assert str(Bounds(0.25, 0.25)) == "0.25000000 (exact)"
    assert str(Bounds(0.12341, 0.12549)) == "between 0.12341 and 0.12549"
    assert str(Bounds(0.1 - 1e-13, 0.1 + 1e-13)) == "between 0.0999999999 and 0.1000000001"


@pytest.mark.parametrize(
    ("spec", "figure"),
    [("eager", 0.31419838), ("random", 0.66199225), ("threshold:Q-K", 0.78898945), ("never", 1)],
)
def test_exploitability_at_bluff(spec, figure):
    assert_exactly(exploitability("bluff", load(spec)), figure)


def test_values_at_bluff():
    assert_exactly(value("bluff", EAGER, EAGER), 0.60518822)
    assert_exactly(value("bluff", load("threshold:2-4"), load("threshold:Q-K")), 0.36271286)
    assert_exactly(exploitability("bluff", lambda o, m: EAGER(o, m)), 0.31419838)


@pytest.mark.slow
def test_the_equilibrium_of_bluff():
    nash = load("nash", "bluff")
    assert exploitability("bluff", nash).upper <= 1e-4
    assert 0.150276 - 2e-4 < value("bluff", nash, nash).lower < 0.150342 + 2e-4


def test_only_rounding_is_clamped_from_an_exploitability():
    assert exploitability_from([Bounds(-1e-15, -1e-15)] * 2) == (0, 0)
    assert exploitability_from([Bounds(-0.01, -0.01)] * 2).upper == -0.01
