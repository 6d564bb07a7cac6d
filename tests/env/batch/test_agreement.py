"""The compiled engine against the plain one, move for move on the same decks."""

import dataclasses
import warnings
from dataclasses import astuple
from unittest import mock

import numba
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from smackdown_env.batch import Tables, moves
from smackdown_env.batch.layout import RANK_BITS, STRENGTH_SHIFT, rulebooks
from smackdown_env.batch.snapshot import restore_snapshot, take_snapshot
from smackdown_env.game.actions import Action
from smackdown_env.game.deal import CHANCE
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.engine import Game
from smackdown_env.game.rules import Rules
from smackdown_env.game.shuffles import chosen_deal
from smackdown_env.game.task import Task
from support import any_game, deals_of_tables, random_states, seeds

STEPS = 40


def plain_games(rules, deals, skip_forced, actions):
    """What one table should show after its reset and after each action."""
    rng = np.random.default_rng(0)
    decks = (chosen_deal(Task.of(rules), deal).complete(rng) for deal in deals)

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
    with mock.patch("smackdown_env.game.engine.shuffled_deal", lambda *_: next(decks)):
        game = new_game()
        yield view(game, nothing, False, False)
        for action in actions:
            illegal = action not in game.legal
            game.play(Action(action))
            if skip_forced:
                game.skip_forced()
            showdown = game.showdown
            game = new_game() if showdown else game
            yield view(game, showdown.payoffs if showdown else nothing, bool(showdown), illegal)


@settings(max_examples=80)
@given(any_game(), seeds, st.booleans(), st.sampled_from([0.02, 0.3, 0.9]), st.booleans())
def test_the_engines_agree(rules, seed, skip_forced, boldness, show_hands):
    count = 3
    if rules.deck != STANDARD_DECK and not rules.wager:
        rules = dataclasses.replace(rules, on_tie="end")  # or it might redeal hundreds of times
    chances = [(1 - boldness) / 2, boldness, (1 - boldness) / 2]  # masked actions too
    actions = np.random.default_rng(seed).choice(3, size=(STEPS, count), p=chances)
    tables = Tables(rules, count, seed, skip_forced, show_hands=show_hands)
    with warnings.catch_warnings(action="ignore"):
        steps = [tables.reset(), *map(tables.step, actions)]
    deals = deals_of_tables(rules, count, seed, STEPS + 30 if skip_forced else STEPS // 2 + 1)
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
    rules = Rules(players, on_tie="end")
    deal = deals_of_tables(rules, 1, seed, 1)[0][0]
    tables = Tables(rules, 2, seed + 1)
    game = Game(rules, np.random.default_rng(0), chosen_deal(Task.of(rules), deal))
    step = tables.reset(options=deal)
    for action in [0, 2] * rules.turns:
        assert step.observations.tolist() == [game.observe(game.mover).tolist()] * 2
        step = tables.step([action] * 2)
        game.play(Action(action))
    assert step.rewards.tolist() == [game.showdown.payoffs] * 2


def test_a_table_plays_the_same_in_any_block_and_lane():
    rules = Rules.preset("trap", num_players=3)
    tables = Tables(rules, 600, 0, skip_forced=True)
    actions = np.random.default_rng(0).choice([1, 2], size=(STEPS, 600))
    with warnings.catch_warnings(action="ignore"):
        steps = [tables.reset(), *map(tables.step, actions)]
    deals = deals_of_tables(rules, 600, 0, STEPS + 10)
    for at in (63, 255, 256, 511, 599):
        plain = plain_games(rules, deals[at], True, actions[:, at])
        assert [it.observations[at].tolist() for it in steps] == [view[0] for view in plain]


@given(any_game(), seeds, st.booleans())
def test_passes_on_vectors_play_as_single_tables_do(rules, seed, skip_forced):
    def played(crowd):
        tables = Tables(rules, 300, seed, skip_forced)
        tables._engine.blocks["crowd"] = crowd
        tables.reset()
        steps = [tables.step(tables.random_actions()) for _ in range(STEPS)]
        return [part.tobytes() for step in steps for part in astuple(step)]

    assert played(0) == played(1)


RATE = numba.njit(lambda book, hand: moves.rated(book, hand))


@given(any_game(), seeds)
def test_the_kernel_rates_any_hand_of_any_deck_as_the_rules_do(rules, seed):
    rng, deck = np.random.default_rng(seed), rules.deck
    hands = rng.binomial(deck.counts, rng.random((500, 1)))
    packed = (hands << RANK_BITS * np.arange(13)).sum(axis=1)
    rated = [RATE(rulebooks(Task.of(rules).games)[0], hand) >> STRENGTH_SHIFT for hand in packed]
    assert rated == [deck.strongest(hand) for hand in hands.tolist()]


@given(any_game(), seeds)
def test_a_state_follows_a_table_move_for_move(rules, seed):
    tables = Tables(rules, 1, seed, strict=True, on_tie="end")
    step, state = tables.reset(), tables.current_state(0)
    while not step.done[0]:
        assert step.observations[0].tolist() == state.observation(state.current_player).tolist()
        assert np.flatnonzero(step.masks[0]).tolist() == state.legal_actions()
        taken, places = tables.current_state(0), range(rules.num_players)
        assert [taken.hand(at) for at in places] == [state.hand(at) for at in places]
        assert (taken.current_player, taken.answers) == (state.current_player, state.answers)
        first, action = step.players[0] - state.current_player, tables.random_actions()
        before, step, state = step, tables.step(action), state.apply(action[0])
        if state.current_player == CHANCE:
            state = state.apply((step.observations - before.observations)[0, :13].argmax())
    assert np.roll(state.returns, first).tolist() == step.rewards[0].tolist()


@given(any_game(), seeds, st.booleans())
def test_both_engines_start_from_any_state(rules, seed, skip_forced):
    states = [it for it in random_states(rules, seed) if len(it.legal_actions()) > skip_forced]
    for state in states[-3:]:
        options, seen = {"state": state, "dealer": 1}, state.observation(state.current_player)
        step = Tables(rules, 2, 0, skip_forced).reset(options=options)
        game = Game(rules, np.random.default_rng(0), chosen_deal(Task.of(rules), options))
        assert game.state == state
        assert step.observations.tolist() == [seen.tolist()] * 2
        assert step.players.tolist() == [game.mover] * 2


@given(any_game(), seeds, st.booleans())
def test_a_snapshot_brings_back_the_same_games(rules, seed, skip_forced):
    tables, other = (Tables(rules, 40, it, skip_forced) for it in (seed, seed + 1))
    tables.reset(), other.reset()
    for _ in range(seed % 12):
        tables.step(tables.random_actions())
    restore_snapshot(other._engine, take_snapshot(tables._engine))
    for _ in range(12):
        actions = tables.random_actions()
        np.testing.assert_equal(*(astuple(each.step(actions)) for each in (tables, other)))
