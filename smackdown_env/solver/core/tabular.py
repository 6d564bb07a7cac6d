"""Between policies and tables: ask a policy about every hand, and play from a table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.cards import format_cards, list_cards
from smackdown_env.game.choices import assorted_choices
from smackdown_env.game.deck import Deck
from smackdown_env.game.naming import describe_game
from smackdown_env.game.observation import (
    ANSWERING,
    DRAWN,
    Observations,
    is_answering,
    observe_hands,
    public_facts,
    read_part,
    turns_in,
)
from smackdown_env.game.rules import MAX_PLAYERS, Rules, same_game
from smackdown_env.policies.border import Chances
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.lattice import Floats, Indices, Lattice, lattice_of
from smackdown_env.solver.core.tree import PublicState, PublicTree, Strategy

_VERBS = ("declare", "call")
_BATCH = 8192

_SPOT_CHECKS = 256
_TOLERANCE = 1e-4  # float32 networks differ a little from one batch size to another
_NEAR_TIES = 1 / 4000  # the share of hands at which that may tip a greedy network the other way


class TabularPolicy(PlainPolicy):
    """A strategy for each place, as one policy. Where it has no entry, it declares or calls.
    Adapted to a larger table, later places use the last strategy.

    Its arrays are named `declare.PLACE.SIZE` and `call.PLACE.SIZE`. If the declarer is not the
    next place, a call's name ends in how many places on it sits.
    """

    def __init__(self, rules: Rules, strategies: Sequence[Strategy], symmetric: bool) -> None:
        self.made_for = rules
        self.strategies, self._deck = tuple(strategies), rules.deck
        self.symmetric = symmetric

    def at(self, rules: Rules) -> PlainPolicy:
        check_covers(self, rules)
        return super().at(rules)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            _name_of(place, state): chances
            for place, strategy in enumerate(self.strategies)
            for state, chances in strategy.items()
        }

    def table(self, place: int, state: PublicState) -> NDArray[Any] | None:
        """A strategy for two players answers every declarer alike."""
        strategy = self.strategies[min(place, len(self.strategies) - 1)]
        return strategy.get(state, strategy.get(PublicState(state.size, min(state.answering, 1))))

    @staticmethod
    def from_arrays(
        rules: Rules, arrays: Mapping[str, NDArray[Any]], symmetric: bool, places: int = 2
    ) -> "TabularPolicy":
        """Arrays that `to_arrays` could not have given are a ValueError."""
        strategies: list[dict[PublicState, Any]] = [
            {} for _ in range(whole_number("places", places, 2, MAX_PLAYERS))
        ]
        for name, chances in arrays.items():
            verb, place, size, *after = name.split(".")
            state = PublicState(int(size), int(after[0]) if after else _VERBS.index(verb))
            known = 0 <= int(place) < len(strategies) and 0 <= state.size <= rules.deck.largest_hand
            if not known or name != _name_of(int(place), state):
                raise ValueError(f"{name} is of no place and size")
            if chances.shape != (lattice_of(rules.deck, symmetric).count(int(size)),):
                raise ValueError(f"{name} has the wrong length")
            if not (chances.min() >= 0 and chances.max() <= 1):
                raise ValueError(f"{name} does not hold probabilities")
            strategies[int(place)][state] = chances
        return TabularPolicy(rules, strategies, symmetric)

    def declaring(self, observations: Observations) -> Floats:
        chance = np.ones(len(observations))
        lattice = lattice_of(self._deck, self.symmetric)
        for place, state, rows, hands in by_public_state(lattice, observations):
            table = self.table(place, state)
            if table is not None:
                chance[rows] = table[hands]
        return chance


def check_covers(table: PlainPolicy, rules: Rules) -> None:
    """Refuse a game that has public states for which a policy made of tables has no entries."""
    own = table.made_for or rules
    if same_game(own, rules) or own.deck != rules.deck or bool(own.wager) != bool(rules.wager):
        return
    has, needs = PublicTree(own, symmetric=True), PublicTree(rules, symmetric=True)
    if rules.num_players > own.num_players or not all(
        set(needs.states(place)) <= set(has.states(place)) for place in needs.places
    ):
        raise table.unfit(rules, f"is a table for {describe_game(own)}")


def _name_of(place: int, state: PublicState) -> str:
    name = f"{_VERBS[state.answering > 0]}.{place}.{state.size}"
    return f"{name}.{state.answering}" if state.answering > 1 else name


def by_public_state(
    lattice: Lattice, observations: Observations
) -> Iterator[tuple[int, PublicState, Indices, Indices]]:
    """Each place and public state among the observations, with its rows and hands' numbers."""
    deck = lattice.deck
    counts, places = (read_part(deck, observations, it) for it in ("ranks", "place"))
    places, players = places[:, 0], np.maximum(read_part(deck, observations, "players")[:, 0], 2)
    to_declarer = np.maximum((turns_in(deck, observations) - places) % players, 1)
    after = np.where(is_answering(deck, observations), to_declarer, 0)
    hands, shape = lattice.number(counts), (MAX_PLAYERS, deck.largest_hand + 1, MAX_PLAYERS)
    keys = np.ravel_multi_index((places, counts.sum(axis=1), after), shape)
    for key in np.flatnonzero(np.bincount(keys)):
        place, size, answering = map(int, np.unravel_index(key, shape))
        rows = np.flatnonzero(keys == key)
        yield place, PublicState(size, answering), rows, hands[rows]


def strategy_of(tree: PublicTree, policy: PlainPolicy, place: int) -> Strategy:
    """The policy's play with every hand that it can hold in `place`. In a small game a call costs
    more than its hands do, so the answers at all the public states are checked together."""
    states = tree.states(place)
    if policy.pure or sum(tree.lattice.count(it.size) for it in states) * _NEAR_TIES >= 1:
        return {state: probabilities_at(tree, policy, place, state) for state in states}
    strategy, asked = {it: np.zeros(tree.lattice.count(it.size)) for it in states}, []
    for state in states:
        for hands, observations in _batches(tree, place, state):
            strategy[state][hands] = answers = policy.ask(observations)
            asked.append((observations, answers))
    if asked:
        observations, answers = map(np.concatenate, zip(*asked, strict=True))
        _check_is_function(tree.rules, policy, observations, answers, thoroughly=True)
    return strategy


def probabilities_at(
    tree: PublicTree, policy: PlainPolicy, place: int, state: PublicState
) -> Floats:
    if isinstance(policy, TabularPolicy) and policy.symmetric == tree.lattice.symmetric:
        allowed, table = tree.allowed(state.size), policy.table(place, state)
        return np.multiply(allowed, 1.0 if table is None else table, dtype=np.float64)
    chances = np.zeros(tree.lattice.count(state.size))
    for at, (hands, observations) in enumerate(_batches(tree, place, state)):
        chances[hands] = policy.ask(observations)
        if not policy.pure:
            _check_is_function(tree.rules, policy, observations, chances[hands], thoroughly=at == 0)
    return chances


def _batches(
    tree: PublicTree, place: int, state: PublicState
) -> Iterator[tuple[Indices, Observations]]:
    """The hands that have a choice at a public state, by their numbers and as they are observed."""
    rules, lattice, (size, answering) = tree.rules, tree.lattice, state
    facts = public_facts(rules)[state.turn(rules, place), ANSWERING if answering else DRAWN, place]
    choosing = np.flatnonzero(tree.allowed(size))
    for start in range(0, len(choosing), _BATCH):
        hands = choosing[start : start + _BATCH]
        counts, strengths = lattice.counts(size, hands), lattice.strengths(size)[hands]
        yield hands, observe_hands(facts, counts, strengths)


class NotAFunctionError(SmackdownError):
    """The policy gave two answers for one observation."""


def _check_is_function(
    rules: Rules,
    policy: PlainPolicy,
    observations: Observations,
    answers: Chances,
    thoroughly: bool,
) -> None:
    """Refuse a policy that does not stand by its `answers`: all of them, or a sample.

    An exact figure is true only of a function of the observation. One that samples, remembers, or
    looks at the rest of its batch would play otherwise than it answers the solver.
    """
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(answers))[: len(answers) if thoroughly else _SPOT_CHECKS]
    again = _asked_in_other_batches(rules, policy, observations[rows])
    changed = np.count_nonzero(np.abs(again - answers[rows]) > _TOLERANCE)
    if changed and (
        changed > _NEAR_TIES * len(answers) or (policy.ask(observations) != answers).any()
    ):
        raise NotAFunctionError(
            "the policy's answer is not a function of the observation, so it has no exact figure: "
            "it gave two answers for one hand. Return probabilities, not samples, switch dropout "
            "off, and use nothing from the rest of the batch. Or grade it by its choices, with "
            "smackdown_training.audit or `smackdown evaluate AGENT --choices N`"
        )
    if policy.symmetric:
        _check_symmetry(rules.deck, policy, observations[rows], rng)


def _asked_in_other_batches(
    rules: Rules, policy: PlainPolicy, observations: Observations
) -> Chances:
    """The solver's batches are large, and each is of one public state. These are far from it."""
    strangers = assorted_choices(rules)
    parts = np.split(observations, [8])
    answers = [policy.ask(np.concatenate([strangers, part]))[len(strangers) :] for part in parts]
    return np.concatenate(answers)


def _check_symmetry(
    deck: Deck, policy: PlainPolicy, observations: Observations, rng: np.random.Generator
) -> None:
    twins = observations.copy()
    for group in map(list, deck.interchangeable):
        twins[:, group] = rng.permuted(twins[:, group], axis=1)
    answers, theirs = policy.ask(observations), policy.ask(twins)
    worst = np.abs(theirs - answers).argmax()
    if abs(theirs[worst] - answers[worst]) > _TOLERANCE:
        hand, twin = (
            format_cards(list_cards(read_part(deck, each, "ranks")[worst]))
            for each in (observations, twins)
        )
        raise SmackdownError(
            f"the policy says that it is symmetric, but declares {answers[worst]:.2%} of "
            f"the time with {hand} and {theirs[worst]:.2%} with {twin}: set symmetric = False"
        )
