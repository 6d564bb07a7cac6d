"""The game as arrays, against the solver, a sum over all deals, and finite differences."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

import smackdown_env as sd
from brute_force import BruteForce, as_seen, quirk
from smackdown_agents import load, save
from smackdown_env.solver import TabularGame, action_values, exploitability, value
from smackdown_env.solver.equilibria.generation import best_threshold, threshold_exploitabilities
from smackdown_env.solver.tabular_game import sizes_of
from support import own_rules

GAMES = [sd.Rules.preset("tiny"), sd.Rules.preset("tiny", wager=0, penalty=2)]


def other_quirk(place, hand, answering):
    return quirk(place, hand, answering) ** 2


def chances_of(game, policy):
    return np.array(policy(game.observations, game.masks))[..., sd.Action.DECLARE]


def some_chances(game, *batch):
    return np.random.default_rng(0).uniform(0.1, 0.9, (*batch, len(game.places)))


@settings(max_examples=25)
@given(own_rules(st.just(2), most_cards=10))
@example(sd.Rules(wager=2, stake=5, deck=sd.Deck("Q K A", 3, 1, ["K", "Q-Q", "K-A-A"])))
@example(sd.Rules(penalty=1, deck=sd.Deck("2 7 J A", 3, 2, ["2-2", "J-A"])))
@example(sd.Rules(wager=1, deck=sd.Deck("2 3 4 5 6 7 8", 1, 3, ["2-3", "8"])))  # a stock of one
def test_it_agrees_with_a_sum_over_all_deals(rules):
    game, truth = TabularGame(rules), BruteForce(rules)
    first, second = (chances_of(game, as_seen(it, rules)) for it in (quirk, other_quirk))
    assert game.exploitability(first) == pytest.approx(truth.exploitability(quirk), abs=1e-10)
    assert game.value(first, second) == pytest.approx(truth.wins(0, other_quirk, quirk), abs=1e-10)
    assert len(np.unique(game.observations, axis=0)) == len(first)


@pytest.mark.parametrize("rules", [*GAMES, "test-3", "test-17"])
def test_its_policy_has_the_same_figures_in_the_solver(rules, tmp_path):
    game = TabularGame(rules)
    first, second = some_chances(game, 2)
    save(game.policy(torch.tensor(first, requires_grad=True)), tmp_path / "saved", rules)
    agent = load(tmp_path / "saved")
    assert exploitability(rules, agent).upper == pytest.approx(
        game.exploitability(first), abs=1e-10
    )
    expected = value(rules, agent, game.policy(second)).upper
    assert game.value(first, second) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("rules", GAMES)
def test_counterfactual_values_are_the_slopes_of_the_value(rules):
    """The policy gradient theorem: each player's slope is its reach times its advantage."""
    game = TabularGame(rules)
    chances, nudges = some_chances(game), 1e-3 * np.eye(len(game.places))
    found, both = game.counterfactuals(chances), chances + nudges
    slopes = (game.value(both, both) - game.value(chances, chances)) / 1e-3
    gains = found.reach * (found.declare_value - found.pass_value)
    assert np.where(game.places, -gains, gains) == pytest.approx(slopes, abs=1e-10)
    assert found.reach[0] == 1 > found.reach[-1]


def test_counterfactual_values_are_the_solvers_once_normalised():
    game = TabularGame("tiny")
    found = game.counterfactuals(chances := some_chances(game))
    agent = game.policy(chances)
    theirs = action_values("tiny", game.observations, against=agent, playing_on=agent)
    ratios = found.declare_value * theirs.pass_value, found.pass_value * theirs.declare_value
    assert ratios[0] == pytest.approx(ratios[1], abs=1e-12) and np.abs(ratios[0]).max() > 0.01


@pytest.mark.parametrize("rules", GAMES)
def test_slopes_agree_with_finite_differences_in_torch_and_jax(rules):
    game = TabularGame(rules)
    batch, nudges = some_chances(game, 3), 1e-7 * np.eye(len(game.places))[:, None]
    expected = (game.exploitability(batch + nudges) - game.exploitability(batch - nudges)).T / 2e-7
    game.exploitability(tensor := torch.tensor(batch, requires_grad=True)).sum().backward()
    assert tensor.grad.numpy() == pytest.approx(expected, abs=1e-7)
    figures, slopes = jax.jit(jax.vmap(jax.value_and_grad(game.exploitability)))(jnp.array(batch))
    assert np.array(slopes) == pytest.approx(expected, abs=1e-5)
    assert figures.dtype == jnp.float32
    assert np.array(figures) == pytest.approx(game.exploitability(batch), abs=1e-5)


@pytest.mark.parametrize("array", [np.float32, torch.FloatTensor, jnp.float32])
def test_every_result_is_of_the_kind_that_was_given(array):
    game = TabularGame(GAMES[1])
    given = array(some_chances(game, 2))
    results = game.exploitability(given), game.value(given, given[0]), *game.counterfactuals(given)
    assert all(type(it) is type(given) and it.dtype == given.dtype for it in results)


def test_games_of_one_shape_go_through_as_a_batch():
    every, agent = sd.games("train"), load("mmd-train")
    games = [it for it in every if sizes_of(it) == sizes_of(every[0])][:5]
    batch = TabularGame(games)
    chances = np.array(
        [agent(*it)[:, 1] for it in zip(batch.observations, batch.masks, strict=True)]
    )
    expected = [exploitability(it, agent).upper for it in games]
    assert len({len(it.deck.combinations) for it in games}) > 1
    assert batch.exploitability(chances) == pytest.approx(expected, abs=1e-6)
    assert np.array_equal(TabularGame(games[2], any_game=True).observations, batch.observations[2])


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: TabularGame("classic"), "pairs of hands"),
        (lambda: TabularGame(sd.Rules.preset("tiny", num_players=3)), "for 2 players"),
        (lambda: TabularGame("train"), "the same numbers of ranks"),
        (lambda: TabularGame("tiny").exploitability(np.ones(3)), "one for each row"),
        (lambda: TabularGame("tiny").policy([2] * 57), "each from 0 to 1"),
    ],
)
def test_what_it_cannot_do_is_refused(make, reason):
    with pytest.raises(sd.SmackdownError, match=reason):
        make()


@pytest.mark.parametrize("rules", [*GAMES, *sd.games("test:3")])
def test_it_finds_the_solvers_best_threshold_rule(rules):
    assert best_threshold(rules) == pytest.approx(min(threshold_exploitabilities(rules)), abs=1e-12)


def test_it_works_on_the_device_of_the_chances():
    """Torch refuses to mix devices, so one with no data stands for a GPU."""
    game = TabularGame("tiny")
    chances = torch.zeros(len(game.observations), device="meta", requires_grad=True)
    game.exploitability(chances).backward()
    results = chances.grad, game.value(chances, chances), *game.counterfactuals(chances)
    assert {it.device.type for it in results} == {"meta"}


def test_numbers_that_are_no_chances_give_no_figure():
    game = TabularGame("tiny")
    logits = np.r_[np.full(56, 0.5), 2.0]
    with pytest.raises(sd.SmackdownError, match=r"from 0 to 1, not 2\.0"):
        game.exploitability(logits)
    assert game.exploitability(torch.tensor(logits)).isnan()
    with pytest.raises(sd.SmackdownError, match=r"game\.observations"):
        game.exploitability(print)


def test_a_network_can_play_a_fixed_opponent_from_numpy():
    game, rng = TabularGame("tiny"), np.random.default_rng(0)
    mine, fixed = torch.rand(57, requires_grad=True), rng.random(57)
    plain = mine.detach().numpy().astype(float)
    assert game.value(mine, fixed).item() == pytest.approx(game.value(plain, fixed), abs=1e-5)
    assert game.value(fixed, mine).item() == pytest.approx(game.value(fixed, plain), abs=1e-5)
