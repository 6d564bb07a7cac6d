"""Rows of prompts with the equilibrium's answers, for a language model to learn from."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.actions import DECLARE
from smackdown_env.game.cards import RANKS, format_cards
from smackdown_env.game.choices import decision_observations, views_at
from smackdown_env.game.naming import describe_game, rules_as_words
from smackdown_env.game.observation import Observations, own_size, turns_in
from smackdown_env.game.rules import Rules
from smackdown_env.game.shuffles import seeded
from smackdown_env.game.task import Named, Task
from smackdown_env.game.words import prompt_of, verbs
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.core.tree import PublicTree
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.solver.grading.action_values import action_values, quick_tree
from smackdown_env.solver.limits import two_player_rules, why_no_equilibrium
from smackdown_training.learners.rollouts.collector import Collector

MAX_ROWS = 10_000_000
_FROM_PLAY = 0.7  # of the rows. The rest are spread evenly, as an exploiter leads play elsewhere
_AT_ONCE = 100_000  # rows, which are held as numbers until each is wanted
_MOST_TRIES = 200  # batches of deals, in a game in which hardly any deal has a choice

Row = dict[str, Any]


def positions(
    games: Named, count: int = 20_000, seed: int = 0, *, name_combination: bool = True
) -> list[Row]:
    """`count` choices of a two-player game, or of several in equal shares, in a random order.

    A row has its `prompt`; the `position`, which is that without the rules and the question; the
    two `answers`, with declare or call first; `game`, `place`, `hand`, `answering` and
    `observation`; the `equilibrium`'s chance of the first answer; and `declare_value`, `pass_value`
    and `margin`, as `action_values` gives them against the equilibrium, with None for NaN.
    """
    return list(stream_positions(games, count, seed, name_combination))


def stream_positions(games: Named, count: int, seed: int, name_combination: bool) -> Iterator[Row]:
    """The rows of `positions`, one at a time, so that any number of them fit in memory."""
    count, rng = whole_number("count", count, 1, MAX_ROWS), seeded(seed)
    every = games_in(games)
    in_turn = rng.permutation(len(every))
    for start in range(0, count, _AT_ONCE):
        numbers = np.arange(start, min(count, start + _AT_ONCE))
        order = rng.permutation(in_turn[numbers % len(every)])
        rows = {
            game: _rows(every[game], share, rng, name_combination)
            for game, share in Counter(order.tolist()).items()
        }
        yield from (next(rows[game]) for game in order.tolist())


def games_in(given: Named | Sequence[Task]) -> list[Rules]:
    listed = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    found = [rules for it in listed for rules in Task.of(it).games]
    if not found:
        raise SmackdownError("positions needs at least one game")
    for rules in found:
        if reason := why_no_equilibrium(two_player_rules(rules, "positions")):
            raise SmackdownError(reason)
    return found


def _rows(
    rules: Rules, count: int, rng: np.random.Generator, name_combination: bool
) -> Iterator[Row]:
    nash, name = quick_equilibrium(rules).policy, " ".join(rules_as_words(rules))
    observations = _choices(rules, nash, count, rng)
    figures = np.column_stack([nash.ask(observations), *_worths(rules, observations, nash)])
    for view, observation, row in zip(
        views_at(rules, observations), observations, figures, strict=True
    ):
        position = view.text(name_combination)
        chance, declaring, passing, margin = (None if math.isnan(it) else it for it in row.tolist())
        yield {
            "prompt": prompt_of(view, position),
            "position": position,
            "answers": list(verbs(view.answering)),
            "game": name,
            "place": view.place,
            "hand": format_cards(view.hand),
            "answering": view.answering,
            "observation": observation.tolist(),
            "equilibrium": chance,
            "declare_value": declaring,
            "pass_value": passing,
            "margin": margin,
        }


def _choices(rules: Rules, nash: PlainPolicy, count: int, rng: np.random.Generator) -> Observations:
    collector, played = Collector(rules, 512), int(rng.binomial(count, _FROM_PLAY))
    parts = [
        _drawn(rules, played, rng, lambda: collector.play(nash, rng).observations),
        _drawn(rules, count - played, rng, lambda: _at_every_turn(rules, rng)),
    ]
    return rng.permutation(np.concatenate(parts))


def _worths(rules: Rules, observations: Observations, nash: PlainPolicy) -> Floats:
    """`action_values`, or NaN in the late rounds of a long game, whose hands are too many."""
    tree, worths = quick_tree(rules, nash), np.full((3, len(observations)), np.nan)
    within = turns_in(rules.deck, observations) < (tree.turns if tree.whole else tree.turns - 2)
    if within.any():
        worths[:, within] = action_values(rules, observations[within], nash)
    return worths


def _drawn(
    rules: Rules, count: int, rng: np.random.Generator, batch: Callable[[], Observations]
) -> Observations:
    """So many of the choices that `batch` gives. If they are rare, those that were found recur."""
    found, total = [np.empty((0, own_size(rules)), np.float32)], 0
    while total < count and (len(found) <= _MOST_TRIES or total >= len(found)):
        found.append(batch())
        total += len(found[-1])
    if count and not total:
        raise SmackdownError(
            f"at {describe_game(rules)} a player hardly ever has a choice, so there are no rows"
        )
    return rng.choice(np.concatenate(found), count, replace=total < count)


def _at_every_turn(rules: Rules, rng: np.random.Generator) -> Observations:
    """Hands as they are dealt, at each moment at which there may be a choice."""
    tree, found = PublicTree(rules, symmetric=True), []
    shuffled = rng.permuted(np.tile(rules.deck.cards, (128, 1)), axis=1)
    for place in tree.places:
        for size, answering in tree.states(place):
            counts = (shuffled[:, :size, None] == np.arange(RANKS)).sum(axis=1)
            observations, masks = decision_observations(rules, counts, place, bool(answering))
            found.append(observations[masks[:, DECLARE] == 1])
            shuffled = rng.permuted(shuffled, axis=1)
    return np.concatenate(found)
