from dataclasses import replace

import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import load, save
from smackdown_env.policies.binding import seated
from smackdown_env.solver import best_response, exploitability, mistakes, symmetrised, values
from smackdown_env.solver.core.tabular import strategy_of
from smackdown_env.solver.core.tree import PublicTree, whole_game
from smackdown_env.solver.core.two_players import TwoPlayerValues
from smackdown_env.solver.many_players.fourier import standard_deck_values
from smackdown_training.matches import play_match
from support import Quirky

EAGER = load("eager")
SHORT = sd.Rules(num_players=3, penalty=2, max_rounds=2)
slow = pytest.mark.slow


def figures(bounds):
    assert all(it.exact for it in bounds)
    return [it.lower for it in bounds]


@pytest.mark.parametrize(
    ("rounds", "wager"),
    [(2, 0), (2, 2.5), pytest.param(9, 0, marks=slow), pytest.param(6, 2, marks=slow)],
)
def test_at_two_players_it_agrees_with_the_other_method(rounds, wager):
    rules = sd.Rules(penalty=1.5, max_rounds=rounds, wager=wager)
    tree = PublicTree(rules, True, whole_game(rules))
    strategies = [strategy_of(tree, seated(Quirky(place, True), rules), place) for place in (0, 1)]
    reaches = [tree.reach(strategy) for strategy in strategies]
    for place, ours in enumerate(standard_deck_values(tree, reaches)):
        both = ours, TwoPlayerValues(tree, place, reaches[1 - place])
        for figure in (
            lambda it: tree.best_response(place, it)[0],  # noqa: B023
            lambda it: tree.value(place, it, strategies[place]),  # noqa: B023
        ):
            assert figure(both[0]) == pytest.approx(figure(both[1]), abs=1e-9)
        np.testing.assert_allclose(*(it.declaring(tree.horizon) for it in both), atol=1e-9)


def test_three_eager_players_at_trap():
    found = figures(values(sd.Rules.preset("trap", num_players=3), [EAGER] * 3))
    assert found == pytest.approx([0.12189427, -0.00773457, -0.11415970], abs=1e-8)


@slow
def test_the_other_reference_figures():
    three, four = (sd.Rules.preset("trap", num_players=count) for count in (3, 4))
    response = best_response(three, EAGER).policy
    assert values(three, [EAGER, response, EAGER])[1].lower == pytest.approx(0.03860420, abs=1e-8)
    assert exploitability(four, EAGER).upper == pytest.approx(0.03672011, abs=1e-8)
    twelve = sd.Rules(12)
    assert values(twelve, [EAGER] * 12)[0].lower == pytest.approx(0.44985861, abs=1e-8)
    assert exploitability(twelve, EAGER).upper == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("players", [3, *(pytest.param(it, marks=slow) for it in (5, 11))])
def test_values_agree_with_play_closely_enough_to_see_a_wrong_penalty(players):
    rules = replace(SHORT, num_players=players)
    table = [load("threshold:A-A"), *(Quirky(seed, True) for seed in range(1, players))]
    exact = figures(values(rules, table))
    assert sum(exact) == pytest.approx(0, abs=1e-12)
    for penalty, agrees in ((2, True), (3, False)):
        match = play_match(
            replace(rules, penalty=penalty), table[0], table[1:], deals=400_000 * players
        )
        played = match.by_place[0]
        assert (abs(played.mean - exact[0]) < 2 * played.margin) == agrees


@pytest.mark.slow
def test_a_best_response_can_be_saved_and_wins_what_the_solver_says(tmp_path):
    policy = symmetrised(Quirky(0))
    response, wins = best_response(SHORT, policy)
    save(response, tmp_path / "response", SHORT)
    played = play_match(SHORT, load(tmp_path / "response", SHORT), policy, deals=900_000).overall
    assert wins.exact
    assert wins.lower == pytest.approx(played.mean, abs=2 * played.margin)
    assert sum(it.loss for it in mistakes(SHORT, policy, policy)) == pytest.approx(wins.lower)
    cut = exploitability(SHORT, policy, horizon=5)
    assert cut.lower < wins.lower < cut.upper


@slow
def test_bounds_on_a_long_game_hold_the_whole_games_figure():
    rules, policy = sd.Rules(num_players=3, penalty=1, max_rounds=7), load("random")
    whole = values(rules, [policy] * 3, tolerance=0)
    cut = values(rules, [policy] * 3, horizon=10)
    for exact, bounds in zip(figures(whole), cut, strict=True):
        assert bounds.lower < exact < bounds.upper <= bounds.lower + 0.05


def test_it_reports_progress_and_stops_on_ctrl_c():
    shares = []

    def progress(share):
        shares.append(share)
        if len(shares) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        exploitability(SHORT, EAGER, progress=progress)
    assert 0 == shares[0] < shares[-1] < 0.05
