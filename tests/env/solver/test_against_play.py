"""The solver against the engines, and against itself."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.solver import best_response, exploitability, mistakes, solve, value
from smackdown_env.solver.core import two_players
from smackdown_env.solver.core.lattice import lattice_of
from smackdown_training.matches import play_match
from support import Quirky, any_rules, seeds

short_games = any_rules(st.just(2), st.integers(1, 5))
policies = st.builds(Quirky, seeds, st.booleans())


def both_places(rules, mine, theirs):
    return (value(rules, mine, theirs).lower - value(rules, theirs, mine).lower) / 2


@settings(max_examples=12)
@given(short_games, policies, policies)
def test_values_agree_with_the_compiled_engine(rules, first, second):
    played = play_match(rules, first, second, deals=300_000).by_place[0]
    assert value(rules, first, second).lower == pytest.approx(played.mean, abs=2 * played.margin)


def test_a_value_agrees_with_the_plain_engine_closely_enough_to_see_a_wrong_penalty():
    rules, mine, theirs = sd.Rules(penalty=1, max_rounds=6), load("threshold:Q-K"), load("eager")
    env, rng, returns = sd.env(rules, on_tie="end", skip_forced=True), np.random.default_rng(0), []
    env.reset(seed=0)
    for _ in range(20_000):
        env.reset(options={"dealer": 1})
        while not env.terminations["player_0"]:
            seen = env.last()[0]
            policy = mine if env.agent_selection == "player_0" else theirs
            move = policy.choose(seen["observation"][None], rng)[0]
            env.step(move if seen["action_mask"][sd.Action.DECLARE] else sd.Action.PASS)
        returns.append(env.rewards["player_0"])
    allowed = 4 * np.std(returns) / len(returns) ** 0.5
    errors = [
        abs(value(replace(rules, penalty=penalty), mine, theirs).lower - np.mean(returns))
        for penalty in (1, 0, 2)
    ]
    assert errors[0] < allowed < min(errors[1:])


@settings(max_examples=10)
@given(short_games, policies)
def test_a_best_response_wins_what_the_solver_says(rules, policy):
    response, wins = best_response(rules, policy)
    played = play_match(rules, response, policy, deals=300_000).overall
    assert wins.lower == pytest.approx(played.mean, abs=2 * played.margin)
    assert wins.lower == pytest.approx(both_places(rules, response, policy), abs=1e-12)
    assert wins.lower >= both_places(rules, load("threshold:10-J-J"), policy) - 1e-12


@settings(max_examples=15)
@given(any_rules(st.just(2), st.integers(3, 7)), seeds, st.integers(5, 6))
def test_bounds_from_a_short_horizon_contain_the_exact_figure(rules, seed, horizon):
    a, b = Quirky(seed, True), Quirky(seed + 1, True)
    for figure in (
        lambda **kw: value(rules, a, b, **kw),
        lambda **kw: exploitability(rules, a, **kw),
    ):
        whole, cut = figure(), figure(horizon=horizon)
        assert whole.exact
        assert not cut.exact
        assert cut.lower <= whole.lower <= cut.upper


def test_a_response_from_a_short_horizon_wins_at_least_its_lower_bound():
    policy = load("threshold:6-8")
    response, wins = best_response("trap", policy, horizon=9)
    assert 0 < wins.lower <= both_places("trap", response, policy) <= wins.upper


@settings(max_examples=8)
@given(short_games, policies, policies)
def test_mistakes_add_up_to_what_the_best_response_wins_beyond_the_policy(rules, mine, theirs):
    losses = [mistake.loss for mistake in mistakes(rules, mine, theirs)]
    shortfall = exploitability(rules, theirs).lower - both_places(rules, mine, theirs)
    assert sum(losses) == pytest.approx(shortfall, abs=1e-9)
    assert losses == sorted(losses, reverse=True)


def test_a_mistake_names_its_situation():
    worst = mistakes("classic", load("never"), load("eager"), horizon=10)[0]
    assert (worst.should_declare, worst.declares, worst.exact) == (True, 0, False)
    assert sd.best_combination(worst.example) == worst.combination
    assert len(worst.example.split()) == 4 + worst.round
    assert mistakes("trap", best_response("trap", load("eager")).policy, load("eager")) == []


def test_the_two_ways_of_removing_cards_agree():
    lattice = lattice_of(STANDARD_DECK, True)
    table = np.random.default_rng(0).random(lattice.count(13))
    by_complement = two_players._by_complement(lattice, 12, 13, table)
    assert np.abs(two_players._by_exclusion(lattice, 12, 13, table) - by_complement).max() < 1e-11


@settings(max_examples=5)
@given(any_rules(st.just(2), st.integers(1, 3)))
@pytest.mark.slow
def test_solve_under_other_rules(rules):
    found = solve(rules, tolerance=1e-5)
    assert exploitability(rules, found.policy).upper <= 1e-5
    assert found.value.lower <= value(rules, found.policy, found.policy).lower <= found.value.upper


@pytest.mark.slow
def test_a_longer_game_is_solved_as_far_as_the_tolerance_needs():
    rules = sd.Rules(penalty=0.5, max_rounds=9)
    found = solve(rules, tolerance=0.005, max_iterations=60)
    assert exploitability(rules, found.policy).upper <= found.exploitability.upper + 1e-12 <= 0.005
