"""Training a language model: rows of prompts with the equilibrium's answers, and a reward."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from smackdown_agents.text import read_reply, text_in
from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.actions import DECLARE
from smackdown_env.game.cards import RANKS, format_cards
from smackdown_env.game.observation import (
    Observations,
    decision_observations,
    observation_size,
    turns_in,
)
from smackdown_env.game.rules import Rules, games, resolve_rules, rules_as_words
from smackdown_env.game.seen import seen_at
from smackdown_env.game.shuffles import seeded
from smackdown_env.game.words import position_in_words, prompt_of, verbs
from smackdown_env.solver.core.scope import Scope
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.solver.grading.worths import action_values, quick_scope
from smackdown_env.solver.limits import why_no_quick_equilibrium
from smackdown_training.learners.rollouts.collector import Collector

MAX_ROWS = 10_000_000
_FROM_PLAY = 0.7  # of the rows. The rest are spread evenly, as an exploiter leads play elsewhere
_AT_ONCE = 50_000

Row = dict[str, Any]
Games = Rules | str | Sequence[Rules | str]


def positions(
    games: Games, count: int = 20_000, seed: int = 0, *, name_combination: bool = True
) -> list[Row]:
    """`count` choices of a two-player game, or of several in equal shares, in a random order.

    A row has its `prompt`; the `position`, which is that without the rules and the question; the
    two `answers`, the bold one first; `game`, `place`, `hand`, `answering` and `observation`; the
    `equilibrium`'s chance of the bold answer; and `declare_value`, `pass_value` and `margin`, as
    `action_values` gives them against the equilibrium, with None for NaN.
    """
    count, rng = whole_number("count", count, 1, MAX_ROWS), seeded(seed)
    every = games_in(games)
    shares = np.bincount(rng.permutation(len(every))[np.arange(count) % len(every)])
    rows = []
    for rules, share in zip(every, shares.tolist(), strict=False):
        for start in range(0, share, _AT_ONCE):
            rows += _rows(rules, min(_AT_ONCE, share - start), rng, name_combination)
    return [rows[at] for at in rng.permutation(count)]


def games_in(given: Games) -> list[Rules]:
    if isinstance(given, str) and given.strip().lower() in ("train", "test"):
        return games(given)
    listed = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    found = [resolve_rules(it) for it in listed]
    if not found:
        raise SmackdownError("positions needs at least one game")
    for rules in found:
        if reason := why_no_quick_equilibrium(rules):
            raise SmackdownError(reason)
    return found


def _rows(rules: Rules, count: int, rng: np.random.Generator, name_combination: bool) -> list[Row]:
    nash, name = quick_equilibrium(rules).policy, " ".join(rules_as_words(rules))
    scope, played = quick_scope(rules, nash), int(rng.binomial(count, _FROM_PLAY))
    observations = np.concatenate(
        [
            _drawn(played, rng, scope, lambda: Collector(rules, 512).play(nash, rng).observations),
            _drawn(count - played, rng, scope, lambda: _at_every_turn(scope, rng)),
        ]
    )
    figures = np.column_stack([nash.ask(observations), *action_values(rules, observations, nash)])
    rows = []
    for seen, observation, (bold, declaring, passing, margin) in zip(
        seen_at(rules, observations), observations.tolist(), figures.tolist(), strict=True
    ):
        position = position_in_words(seen, name_combination)
        rows.append(
            {
                "prompt": prompt_of(seen, position),
                "position": position,
                "answers": list(verbs(seen.answering)),
                "game": name,
                "place": seen.place,
                "hand": format_cards(seen.hand),
                "answering": seen.answering,
                "observation": observation,
                "equilibrium": bold,
                "declare_value": None if math.isnan(declaring) else declaring,
                "pass_value": None if math.isnan(passing) else passing,
                "margin": margin,
            }
        )
    return rows


def _drawn(
    count: int, rng: np.random.Generator, scope: Scope, batch: Callable[[], Observations]
) -> Observations:
    """So many of the choices that `batch` gives. In a long game, the latest turns are left out."""
    found = [np.empty((0, observation_size(scope.rules)), np.float32)]
    turns = scope.turns if scope.whole else scope.turns - 2
    while sum(map(len, found)) < count:
        more = batch()
        found.append(more[turns_in(scope.rules.deck, more) < max(2, turns)])
    return rng.permutation(np.concatenate(found))[:count]


def _at_every_turn(scope: Scope, rng: np.random.Generator) -> Observations:
    """Hands as they are dealt, at each moment at which there may be a choice."""
    rules, found = scope.rules, []
    shuffled = rng.permuted(np.tile(rules.deck.cards, (128, 1)), axis=1)
    for place in scope.places:
        for size, answering in scope.choices(place):
            counts = (shuffled[:, :size, None] == np.arange(RANKS)).sum(axis=1)
            observations, masks = decision_observations(rules, counts, place, bool(answering))
            found.append(observations[masks[:, DECLARE] == 1])
            shuffled = rng.permuted(shuffled, axis=1)
    return np.concatenate(found)


def reply_reward(prompts: Sequence[Any], completions: Sequence[Any], **columns: Any) -> list[float]:
    """A reward function for TRL, which passes it the other columns of `positions`' rows.

    A reply gets the equilibrium's chance of its action, less the share of the other readable
    replies to its prompt that chose the same. So the best that a model can do is to mix as the
    equilibrium does. An unreadable reply gets -1, and one with no readable fellow 0.
    """
    answers, chances = columns.get("answers", ()), columns.get("equilibrium", ())
    if not len(prompts) == len(completions) == len(answers) == len(chances):
        raise SmackdownError(
            "reply_reward needs a prompt for each completion, and the columns answers and "
            "equilibrium of its row"
        )
    groups = defaultdict(list)
    for row, prompt in enumerate(prompts):
        groups[json.dumps(prompt), float(chances[row])].append(row)
    if prompts and len(groups) == len(prompts):
        raise SmackdownError(
            "reply_reward compares the replies to one prompt, but each prompt here has only one: "
            "sample several, as with num_generations=8"
        )
    actions = [
        read_reply(_text_of(it), pair) for it, pair in zip(completions, answers, strict=True)
    ]
    rewards = [-1.0] * len(prompts)
    for (_, bold), rows in groups.items():
        readable = [row for row in rows if actions[row] is not None]
        chosen = Counter(actions[row] for row in readable)
        for row in readable:
            wanted = bold if actions[row] == DECLARE else 1 - bold
            fellows = len(readable) - 1
            rewards[row] = wanted - (chosen[actions[row]] - 1) / fellows if fellows else 0.0
    return rewards


def _text_of(completion: Any) -> str:
    """From plain text, or from a chat whose last message is the reply."""
    return completion if isinstance(completion, str) else text_in(completion[-1].get("content"))
