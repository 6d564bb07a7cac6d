"""A small two-player game as arrays, for NumPy, torch and JAX. It is the solver's plain twin.

A hand is its count of each rank, and at each turn the hands have known sizes. So a strategy is a
vector over the hands for each turn, and the whole game is a few products of matrices:

1. Forward, each player's reach probability: the chance that it has passed so far, given its hand.
2. Where a deal ends, the payoff of each hand of mine, summed over the other's hands.
3. Backward, the value of each choice. A best response takes the greater of the two actions' values.

Nothing is changed in place and nothing branches on a value, so `grad`, `jit` and `vmap` go through.
"""

import math
import threading
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import cachetools
import numpy as np
from array_api_compat import array_namespace, device, is_array_api_obj, is_numpy_array

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.actions import MASKS, MAY_DECLARE
from smackdown_env.game.cards import RANKS
from smackdown_env.game.encodings import ANY_GAME
from smackdown_env.game.naming import describe_game
from smackdown_env.game.observation import (
    ANSWERING,
    DRAWN,
    Masks,
    Observations,
    observe_hands,
    public_facts,
)
from smackdown_env.game.rules import Rules, payoffs, per_deal
from smackdown_env.game.task import Named, Task
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.lattice import lattice_of
from smackdown_env.solver.core.tabular import TabularPolicy
from smackdown_env.solver.core.tree import PublicState

Array = Any
MOST_PAIRS = 25_000_000  # of hands, over all the turns: 200 MB
_ROUNDING = 1e-4  # by which a chance may be outside 0 to 1


class Choice(NamedTuple):
    """A moment at which a player may have to choose: on a turn, or in answer to a wager in it."""

    turn: int
    answering: bool

    @property
    def place(self) -> int:
        return (self.turn + self.answering) % 2


Backup = Callable[[Choice, Array, Array], Array]
"""(choice, value of declaring or calling, value of passing or folding) -> value of each hand."""


class Counterfactuals(NamedTuple):
    """For each row. A value is the expected payoff, times the probability that chance and the other
    player bring play there. `reach` is the player's own part of that probability."""

    reach: Array
    declare_value: Array
    pass_value: Array


class TabularGame:
    """Its methods take `chances[..., row]` of declaring or calling, with any batch in front, and
    return arrays of the same library, dtype and device, in stakes per deal.

    A list of games with a wager and the same `sizes_of` goes through as one batch. Then the
    observations are a list's, and every array has an axis of games just before that of the rows.

    Attributes:
        observations, masks: a row for each observation that has a real choice.
        places: who chooses in each row: 0 for the player who moves first, and else 1.
    """

    def __init__(self, rules: Named, any_game: bool = False) -> None:
        task = Task.of(rules)
        self._games, self._one_game = [per_deal(it) for it in task.games], bool(task.game)
        self._encoding = ANY_GAME if any_game else task.encoding
        first = self._games[0]
        for game in self._games:
            self._encoding.check(game)
            if reason := why_not_tabular(game):
                raise SmackdownError(reason)
            if len(self._games) > 1 and (not game.wager or sizes_of(game) != sizes_of(first)):
                raise SmackdownError(
                    "the games of one TabularGame must have a wager, and the same numbers of "
                    "ranks, suits, cards dealt and turns: make one for each game"
                )
        self._ranks, self._suits, self._dealt, self._turns = sizes_of(first)
        self._wager = bool(first.wager)
        self._choices = [
            Choice(turn, answering)
            for turn in range(self._turns)
            for answering in ([False, True] if self._wager else [False])
        ]
        self._strengths = {
            size: np.array([it.deck.strengths(self._counts(it, size)) for it in self._games])
            for size in range(self._dealt, self._size(self._turns - 1) + 1)
        }
        # Each choice has a row for each hand that may declare, which with a wager is every hand.
        self._allowed = {
            it: self._strengths[self._size_at(it)][0] >= first.weakest_to_declare
            for it in self._choices
        }
        self.places = np.concatenate([[it.place] * own.sum() for it, own in self._allowed.items()])
        self.places = self.places.astype(np.int64)

    def _size(self, turn: int) -> int:
        """The mover's cards after its draw. The other player has those of the turn before."""
        return self._dealt + turn // 2 + 1

    def _size_at(self, choice: Choice) -> int:
        return self._size(choice.turn - choice.answering)

    def _counts(self, game: Rules, size: int) -> Array:
        hands = _hands(self._ranks, self._suits, size)
        counts = np.zeros((len(hands), RANKS), np.int8)
        counts[:, np.flatnonzero(game.deck.counts)] = hands
        return counts

    def _by_game(self, each: Any) -> Array:
        return np.asarray(each[0] if self._one_game else each)

    @cached_property
    def observations(self) -> Observations:
        def rows(at: int, choice: Choice) -> Observations:
            game, size, allowed = self._games[at], self._size_at(choice), self._allowed[choice]
            stage = ANSWERING if choice.answering else DRAWN
            hands = self._counts(game, size)[allowed], self._strengths[size][at, allowed]
            return observe_hands(public_facts(game)[choice.turn, stage, choice.place], *hands)

        own = (np.vstack([rows(at, it) for it in self._choices]) for at in range(len(self._games)))
        found: Observations = self._by_game(list(map(self._encoding.fill, self._games, own)))
        return found

    @property
    def masks(self) -> Masks:
        return np.tile(MASKS[MAY_DECLARE], (*self.observations.shape[:-1], 1))

    def exploitability(self, chances: Array) -> Array:
        """What a best response wins, averaged over the places. Its slope is the response's."""
        xp, strategy = self._strategy(chances)

        def best(choice: Choice, declaring: Array, passing: Array) -> Array:
            allowed = xp.asarray(self._allowed[choice], device=device(passing))
            return xp.where(allowed, xp.maximum(declaring, passing), passing)

        first, second = self._backward(xp, strategy, best)
        return (first + second) / 2

    def value(self, first: Array, second: Array) -> Array:
        """What `first`, moving first, wins from `second`."""
        (xp, own), (_, other) = map(self._strategy, _in_one_library(first, second))
        strategy = {it: (own, other)[it.place][it] for it in self._choices}

        def follow(choice: Choice, declaring: Array, passing: Array) -> Array:
            return passing + strategy[choice] * (declaring - passing)

        return self._backward(xp, strategy, follow)[0]

    def counterfactuals(self, chances: Array) -> Counterfactuals:
        """When both players keep to `chances`."""
        xp, strategy = self._strategy(chances)
        reach, found = self._forward(xp, strategy)[0], {}

        def follow(choice: Choice, declaring: Array, passing: Array) -> Array:
            found[choice] = reach[choice], declaring, passing
            return passing + strategy[choice] * (declaring - passing)

        self._backward(xp, strategy, follow)
        allowed = np.flatnonzero(np.concatenate(list(self._allowed.values())))
        rows = xp.asarray(allowed, device=device(reach[self._choices[0]]))
        parts = zip(*(found[it] for it in self._choices), strict=True)
        return Counterfactuals(*(xp.take(xp.concat(it, axis=-1), rows, axis=-1) for it in parts))

    def policy(self, chances: Array) -> PlainPolicy:
        """An agent like any other, from one chance for each row of one game."""
        if not self._one_game:
            raise SmackdownError(
                "a policy is of one game: use TabularGame(game).policy(its_chances)"
            )
        plain = _as_array(chances.tolist() if is_array_api_obj(chances) else chances)
        if plain.ndim != 1 or not ((plain >= 0) & (plain <= 1)).all():
            raise SmackdownError("a policy is made from one game's chances, each from 0 to 1")
        game = self._games[0]
        strategies: list[dict[PublicState, Array]] = [{}, {}]
        for choice, own in self._strategy(plain)[1].items():
            size = self._size_at(choice)
            order = lattice_of(game.deck, False).number(self._counts(game, size)).argsort()
            strategies[choice.place][PublicState(size, int(choice.answering))] = own[order]
        return TabularPolicy(game, strategies, symmetric=False)

    def _strategy(self, chances: Array) -> tuple[Any, dict[Choice, Array]]:
        """Its library, and for each choice the chance with every hand: 0 where it has no row."""
        chances = _as_array(chances)
        xp, rows = array_namespace(chances), len(self.places)
        shape = (rows,) if self._one_game else (len(self._games), rows)
        if chances.shape[-len(shape) :] != shape or not xp.isdtype(chances.dtype, "real floating"):
            raise SmackdownError(
                f"chances must be floats whose shape ends in {shape}, with one for each row of "
                f"observations, not {chances.dtype} of shape {tuple(chances.shape)}"
            )
        valid = xp.abs(chances - 0.5) < 0.5 + _ROUNDING
        if is_numpy_array(chances) and not valid.all():
            raise SmackdownError(f"chances must be from 0 to 1, not {chances[~valid][0]}")
        chances = xp.where(valid, chances, xp.nan)  # in the others, nothing may branch on a value
        zero = xp.zeros((*chances.shape[:-1], 1), dtype=chances.dtype, device=device(chances))
        padded, strategy, start = xp.concat([chances, zero], axis=-1), {}, 0
        for choice, allowed in self._allowed.items():
            row = np.where(allowed, start + allowed.cumsum() - 1, rows)
            strategy[choice] = xp.take(padded, xp.asarray(row, device=device(chances)), axis=-1)
            start += allowed.sum()
        return xp, strategy

    def _forward(self, xp: Any, strategy: dict[Choice, Array]) -> tuple[Any, Any]:
        """A player's own reach of each choice; and by turn, its reach once it has passed."""
        like = strategy[self._choices[0]]
        dealt = (*like.shape[:-1], len(_hands(self._ranks, self._suits, self._dealt)))
        passed = dict.fromkeys([-2, -1], xp.ones(dealt, dtype=like.dtype, device=device(like)))
        reach = {}
        for turn in range(self._turns):
            drawing = _as(like, _drawing(self._ranks, self._suits, self._size(turn)))
            reach[own_turn := Choice(turn, False)] = passed[turn - 2] @ drawing
            reach[Choice(turn, True)] = passed[turn - 1]
            passed[turn] = reach[own_turn] * (1 - strategy[own_turn])
        return reach, passed

    def _backward(self, xp: Any, strategy: dict[Choice, Array], backup: Backup) -> list[Array]:
        """What each place wins against `strategy`, if it chooses by `backup`."""
        (reach, passed), like = self._forward(xp, strategy), strategy[self._choices[0]]
        strengths = np.arange(max(len(it.deck.ladder) for it in self._games))
        ahead = np.sign(strengths[:, None] - strengths)  # [mine, theirs]
        declared = self._by_game([_paid_for_declaring(it)[ahead] for it in self._games])
        holds = {
            size: _as(like, self._by_game(own[:, None] == strengths[:, None]))
            for size, own in self._strengths.items()
        }

        def showdown(joint: Array, theirs: int, mine: int, their_reach: Array, paid: Any) -> Array:
            """`joint` is by `[their hand, mine]`, and `paid` by `[my strength, theirs]`."""
            they_hold = (holds[theirs] * their_reach[..., None, :]) @ joint
            return xp.sum(they_hold * (_as(like, paid).mT @ holds[mine]), axis=-2)

        later: dict[int, Array] = {}  # by place, each hand's value from here on, if it has passed
        for turn in reversed(range(self._turns)):
            own_turn, answer = Choice(turn, False), Choice(turn, True)
            mover, other, waiting = own_turn.place, answer.place, passed[turn - 1]
            movers, others = self._size(turn), self._size(turn - 1)
            joint = _as(like, _joint(self._ranks, self._suits, movers, others))
            for_mover = partial(showdown, joint.mT, others, movers)
            for_other = partial(showdown, joint, movers, others)
            if not later:  # after the last pass, all show
                later = {mover: for_mover(waiting, ahead), other: for_other(passed[turn], ahead)}

            declares = reach[own_turn] * strategy[own_turn]
            facing = for_other(declares, -declared.mT)
            if self._wager:
                facing = backup(answer, facing, -(declares @ joint))
            later[other] = later[other] + facing

            calls = waiting * strategy[answer] if self._wager else waiting
            declaring = for_mover(calls, declared) + (waiting - calls) @ joint.mT
            drawing = _as(like, _drawing(self._ranks, self._suits, movers))
            later[mover] = backup(own_turn, declaring, later[mover]) @ drawing.mT
        return [xp.sum(later[place], axis=-1) for place in (0, 1)]


def sizes_of(rules: Rules) -> tuple[int, int, int, int]:
    """Games that agree in these have the same hands, with the same probabilities."""
    return len(rules.deck.ranks), rules.deck.suits, rules.deck.hand_size, rules.turns


def hands_by_turn(ranks: int, suits: int, dealt: int, turns: int) -> Array:
    """For each turn, how many hands the mover can have, and how many the other player."""
    of_size = np.polynomial.polynomial.polypow(np.ones(suits + 1), ranks)
    return of_size[[[dealt + it // 2 + 1, dealt + (it + 1) // 2] for it in range(turns)]]


def why_not_tabular(rules: Rules) -> str | None:
    if rules.num_players != 2:
        return f"a TabularGame is for 2 players, and {describe_game(rules)} has more"
    if (pairs := hands_by_turn(*sizes_of(rules)).prod(axis=1).sum()) > MOST_PAIRS:
        return (
            f"{describe_game(rules)} has {pairs:.2g} pairs of hands, and a TabularGame holds up to "
            f"{MOST_PAIRS:,}: use fewer ranks, suits or rounds"
        )
    return None


def _as_array(chances: Any) -> Array:
    try:
        return chances if is_array_api_obj(chances) else np.asarray(chances, np.float64)
    except (TypeError, ValueError):
        raise SmackdownError(
            f"chances must be an array, not {shown(chances)}: "
            "a policy's are policy(game.observations, game.masks)[:, 1]"
        ) from None


def _in_one_library(first: Any, second: Any) -> tuple[Array, Array]:
    """If just one is NumPy's, as a fixed opponent's may be, it joins the other."""
    first, second = _as_array(first), _as_array(second)
    if is_numpy_array(first) == is_numpy_array(second):
        return first, second
    return (_as(second, first), second) if is_numpy_array(first) else (first, _as(first, second))


def _as(like: Array, constant: Any) -> Array:
    return array_namespace(like).asarray(constant, dtype=like.dtype, device=device(like))


def _paid_for_declaring(rules: Rules) -> Array:
    """At a showdown, indexed by whether the declarer is ahead: level 0, ahead 1, behind -1."""
    return np.array([payoffs(rules, winner, declarer=0)[0] for winner in (None, 0, 1)])


def _shared(function: Callable[..., Array]) -> Callable[..., Array]:
    """Games of one shape share these arrays."""
    cache: Any = cachetools.LRUCache(2 * MOST_PAIRS, getsizeof=np.size)
    return cachetools.cached(cache, lock=threading.Lock())(function)


@_shared
def _hands(ranks: int, suits: int, size: int) -> Array:
    """`[hand, rank]`: every hand of this size, as its counts."""
    if ranks == 1:
        return np.full((int(0 <= size <= suits), 1), size)
    rests = (_hands(ranks - 1, suits, size - count) for count in range(suits + 1))
    return np.vstack([np.insert(rest, 0, count, axis=1) for count, rest in enumerate(rests)])


@_shared
def _joint(ranks: int, suits: int, mine: int, theirs: int) -> Array:
    """`[my hand, their hand]`: the probability that both are held."""
    counts, cards = range(suits + 1), ranks * suits
    ways = np.array(
        [[math.comb(suits, a) * math.comb(suits - a, b) for b in counts] for a in counts]
    )
    by_rank = zip(_hands(ranks, suits, mine).T, _hands(ranks, suits, theirs).T, strict=True)
    every = math.comb(cards, mine) * math.comb(cards - mine, theirs)
    return math.prod((ways[a[:, None], b] for a, b in by_rank), start=1 / every)


@_shared
def _drawing(ranks: int, suits: int, size: int) -> Array:
    """`[hand before, hand after]`: the probability of the first, once a draw made the second."""
    before = {hand.tobytes(): at for at, hand in enumerate(_hands(ranks, suits, size - 1))}
    after, cards = _hands(ranks, suits, size), np.eye(ranks, dtype=np.int64)
    chances = np.zeros((len(before), len(after)))
    for at, rank in zip(*np.nonzero(after), strict=True):
        chances[before[(after[at] - cards[rank]).tobytes()], at] = after[at, rank] / size
    return chances
