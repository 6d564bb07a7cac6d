"""Exact figures and equilibria at three or more players, for decks other than the standard one."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_agents import load, save
from smackdown_env.solver import (
    MemoryLimitError,
    best_response,
    explain,
    exploitability,
    mistakes,
    solve,
    values,
)
from smackdown_env.solver.core.tabular import strategy_of
from smackdown_env.solver.core.tree import PublicTree
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_env.solver.limits import why_not_exact
from smackdown_env.solver.many_players.small_decks import SmallDeckValues
from smackdown_training.matches import play_match
from support import Quirky, own_rules, seeds


def tiny(players, **changes):
    return sd.Rules.preset("tiny", num_players=players, **changes)


@pytest.mark.parametrize(
    ("players", "distance", "first"),
    [(3, 1.46217292, 1.41981320), (4, 1.68892592, 2.03550511), (5, 1.77178921, 2.64687823)],
)
def test_figures_that_were_worked_out_by_other_code(players, distance, first):
    rules, coin = tiny(players), load("random")
    assert exploitability(rules, coin) == pytest.approx((distance, distance), abs=1e-8)
    assert values(rules, [coin] * players)[0].upper == pytest.approx(first, abs=1e-8)


@settings(max_examples=12)
@given(own_rules(st.just(2), most_cards=16, max_rounds=st.integers(1, 4)), seeds)
def test_at_two_players_it_agrees_with_the_two_player_solver(rules, seed):
    tree, policy = PublicTree(rules, symmetric=False), as_one_policy(Quirky(seed), rules)
    wins = []
    for place in (0, 1):
        reaches = {1 - place: tree.reach(strategy_of(tree, policy, 1 - place))}
        wins.append(tree.best_response(place, SmallDeckValues(tree, place, reaches))[0])
    assert np.mean(wins) == pytest.approx(exploitability(rules, policy).upper, abs=1e-9)


@settings(max_examples=12)
@given(own_rules(st.integers(3, 6), most_cards=14, max_rounds=st.integers(1, 4)), seeds)
def test_it_agrees_with_simulation_even_when_the_stock_runs_out(rules, seed):
    rules = dataclasses.replace(rules, on_tie="end")
    others = Quirky(seed)
    best = best_response(rules, others)
    played = play_match(rules, best.policy, others, deals=60_000, seed=0).overall
    assert played.mean == pytest.approx(best.value.upper, abs=2.2 * played.margin + 1e-9)
    each = values(rules, [Quirky(seed + it) for it in range(rules.num_players)])
    assert sum(it.upper for it in each) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    "rules",
    [
        sd.Rules(3, wager=2, penalty=1, deck=sd.Deck("Q K A", 2, 1, ["K", "A", "K-A"])),
        pytest.param(
            sd.Rules(3, penalty=1, deck=sd.Deck("Q K A", 3, 2, ["K", "K-A", "A-A"]), max_rounds=1),
            marks=pytest.mark.slow,
        ),
        pytest.param(
            sd.Rules(4, wager=1, deck=sd.Deck("Q K A", 2, 1, ["K", "A"])), marks=pytest.mark.slow
        ),
    ],
)
def test_it_agrees_with_openspiels_nash_conv(rules):
    import pyspiel
    from open_spiel.python.algorithms.exploitability import nash_conv

    from smackdown_env.openspiel import to_openspiel

    given = {"players": rules.num_players, "deck": str(rules.deck), "wager": float(rules.wager)}
    given |= {"penalty": float(rules.penalty), "max_rounds": rules.rounds}
    game, policy = pyspiel.load_game("python_smackdown", given), Quirky(1)
    theirs = nash_conv(game, to_openspiel(game, policy)) / rules.num_players
    assert exploitability(rules, policy).upper == pytest.approx(theirs, abs=1e-9)


def test_a_hand_is_explained_exactly_and_simulation_agrees():
    rules, policy = tiny(3), Quirky(2)
    for position in ({"hand": "K A", "place": 1}, {"hand": "Q", "place": 2, "declarer": 0}):
        exact, sampled = (explain(rules, policy, **position, simulate=it) for it in (False, True))
        for name in ("declare_value", "pass_value"):
            one, other = getattr(exact, name), getattr(sampled, name)
            assert one.exact and abs(one - other) <= other.upper - other.lower + 1e-9


def test_mistakes_add_up_to_what_the_best_response_gains():
    rules, policy = tiny(3), Quirky(3)
    lost = sum(it.loss for it in mistakes(rules, policy, policy))
    assert lost == pytest.approx(exploitability(rules, policy).upper)


def test_three_player_tiny_has_a_certified_equilibrium(tmp_path):
    found = solve(tiny(3))
    assert found.exploitability.upper <= 1e-4
    assert [it.upper for it in found.values] == pytest.approx([1.138, -0.373, -0.765], abs=2e-3)
    save(found.policy, tmp_path / "solved", tiny(3))
    again = exploitability(tiny(3), load(tmp_path / "solved"))
    assert again.upper == pytest.approx(found.exploitability.upper, abs=1e-6)
    assert "exploitability of" in load("nash", tiny(3)).notes[0]


def test_out_of_time_solve_says_how_near_it_came():
    with pytest.warns(UserWarning, match="came"):
        found = solve(tiny(4), tolerance=1e-9, seconds=0.3)
    assert found.exploitability.upper == pytest.approx(exploitability(tiny(4), found.policy).upper)


def test_work_past_the_memory_limit_is_refused_at_once():
    rules = sd.Rules(3, wager=1, deck=sd.Deck(combinations=["K", "A"]))
    with pytest.raises(MemoryLimitError, match="GB"):
        exploitability(rules, load("random"))


def test_every_generated_game_is_within_the_limit_at_three_players():
    roomy = [it for it in (*sd.games("train"), *sd.games("test")) if it.deck.most_players > 2]
    assert len(roomy) > 1000
    assert not any(why_not_exact(dataclasses.replace(it, num_players=3), True) for it in roomy)
