"""The compiled engine against the plain one, move for move on the same decks."""

import warnings
from unittest import mock

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from smackdown_env.batch import Tables, kernel
from smackdown_env.batch.records import RANK_BITS, STRENGTH_SHIFT, rulebook
from smackdown_env.combinations import strengths
from smackdown_env.deal import chosen_deal
from smackdown_env.game import Game
from smackdown_env.rules import Rules
from support import any_rules, deals_of_tables, seeds

STEPS = 40


def plain_games(rules, deals, skip_forced, actions):
    """What one table should show after its reset and after each action."""
    rng = np.random.default_rng(0)
    decks = (chosen_deal(rules.num_players, deal).complete(rng) for deal in deals)

    def new_game():
        game = Game(rules, rng)
        if skip_forced:
            game.skip_forced(stay_open=True)
        return game

    def view(game, rewards, done, illegal):
        mover = game.mover
        return (
            game.observe(mover).tolist(),
            game.mask(mover).tolist(),
            mover,
            rewards,
            done,
            illegal,
        )

    nothing = [0] * rules.num_players
    with mock.patch("smackdown_env.game.shuffled_deal", lambda *_: next(decks)):
        game = new_game()
        yield view(game, nothing, False, False)
        for action in actions:
            illegal = not game.allows(action)
            game.play(action)
            if skip_forced:
                game.skip_forced()
            showdown = game.showdown
            game = new_game() if showdown else game
            yield view(game, showdown.payoffs if showdown else nothing, bool(showdown), illegal)


@settings(max_examples=60)
@given(any_rules(), seeds, st.booleans(), st.sampled_from([0.02, 0.3, 0.9]))
def test_the_engines_agree(rules, seed, skip_forced, boldness):
    count = 3
    chances = [(1 - boldness) / 2, boldness, (1 - boldness) / 2]  # masked actions too
    actions = np.random.default_rng(seed).choice(3, size=(STEPS, count), p=chances)
    tables = Tables(rules, count, seed, skip_forced)
    with warnings.catch_warnings(action="ignore"):
        steps = [tables.reset(), *map(tables.step, actions)]
    deals = deals_of_tables(rules.num_players, count, seed, 2 * STEPS + 20)
    for at in range(count):
        compiled = [
            tuple(
                part[at].tolist()
                for part in (it.observations, it.masks, it.players, it.rewards, it.done, it.illegal)
            )
            for it in steps
        ]
        assert compiled == list(plain_games(rules, deals[at], skip_forced, actions[:, at]))


@given(st.integers(2, 12), seeds)
def test_the_engines_agree_on_a_chosen_deal(players, seed):
    rules, deal = Rules(players, on_tie="end"), deals_of_tables(players, 1, seed, 1)[0][0]
    tables = Tables(rules, 2, seed + 1)
    game = Game(rules, np.random.default_rng(0), chosen_deal(players, deal))
    step = tables.reset(options=deal)
    for action in [0, 2] * rules.turns:
        assert step.observations.tolist() == [game.observe(game.mover).tolist()] * 2
        step = tables.step([action] * 2)
        game.play(action)
    assert step.rewards.tolist() == [game.showdown.payoffs] * 2


def test_a_table_plays_the_same_in_any_block_and_lane():
    rules = Rules.preset("trap", num_players=3)
    tables = Tables(rules, 600, 0, skip_forced=True)
    actions = np.random.default_rng(0).choice([1, 2], size=(STEPS, 600))
    with warnings.catch_warnings(action="ignore"):
        steps = [tables.reset(), *map(tables.step, actions)]
    deals = deals_of_tables(3, 600, 0, STEPS + 10)
    for at in (63, 255, 256, 511, 599):
        plain = plain_games(rules, deals[at], True, actions[:, at])
        assert [it.observations[at].tolist() for it in steps] == [view[0] for view in plain]


def test_the_kernel_rates_any_hand_as_the_rules_do():
    hands = np.random.default_rng(0).choice(5, size=(20_000, 13), p=[0.5, 0.25, 0.1, 0.1, 0.05])
    book = rulebook(Rules(), ())[0]
    packed = (hands << RANK_BITS * np.arange(13)).sum(axis=1)
    rated = [kernel._rated(book, hand) >> STRENGTH_SHIFT for hand in packed]
    assert rated == strengths(hands).tolist()
