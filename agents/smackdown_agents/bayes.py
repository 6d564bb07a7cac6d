"""A player that keeps the exact posterior over a pool of opponents, and best responds to it."""

import copy
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import softmax

from smackdown_env.errors import SmackdownError
from smackdown_env.game.cards import count_ranks
from smackdown_env.game.encodings import OWN, WithMemory
from smackdown_env.game.memory import MAX_SERIES
from smackdown_env.game.observation import Observations
from smackdown_env.game.rules import Rules
from smackdown_env.game.state import View
from smackdown_env.policies.binding import seated
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Pool
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.core.tabular import by_public_state, check_covers, strategy_of
from smackdown_env.solver.core.tree import PublicState, PublicTree, Strategy
from smackdown_env.solver.core.two_players import TwoPlayerValues
from smackdown_env.solver.limits import solves_in_seconds


def why_no_bayes(rules: Rules) -> str | None:
    if rules.num_players != 2 or not solves_in_seconds(rules):
        return "bayes solves the game before every deal, so it needs 2 players and a short game"
    return None


class _Members:
    """For one place, each of a duel's prospects with a row for each member of the pool."""

    def __init__(self, tree: PublicTree, place: int, plans: Sequence[Strategy]) -> None:
        self.reaches = reaches = [tree.reach(plan) for plan in plans]
        duels = [TwoPlayerValues(tree, place, it) for it in reaches]
        turns = [it.size for it in tree.states(place) if not it.answering]
        answers = [it.size for it in tree.states(place) if it.answering]
        sizes = range(tree.hand_size, tree.largest(place) + 1)
        self.declaring = {size: np.array([it.declaring(size) for it in duels]) for size in turns}
        self.showing = {size: np.array([it.showing(size) for it in duels]) for size in sizes}
        self.folding = {size: np.array([it.folding(size) for it in duels]) for size in answers}
        self.at_horizon = np.array([it.at_horizon()[0] for it in duels])
        bets = turns if tree.rules.wager else []
        self.uncalled = {size: np.array([it.uncalled(size) for it in duels]) for size in bets}


class _Mixed:
    """The `TerminalValues` against a draw among the members. They are linear in the weights."""

    def __init__(self, members: _Members, weights: Floats) -> None:
        self._members, self._weights = members, weights

    def declaring(self, size: int) -> Any:
        return self._weights @ self._members.declaring[size]

    def showing(self, size: int) -> Any:
        return self._weights @ self._members.showing[size]

    def answering(self, choice: PublicState) -> tuple[Any, Any]:
        return self.showing(choice.size), self._weights @ self._members.folding[choice.size]

    def at_horizon(self) -> Any:
        return self._weights[None] @ self._members.at_horizon


class Bayes(PlainPolicy):
    """It makes the most of each deal as it comes, and so never pays to learn more.

    It needs the `past` itself, which it gets through `recalling`, and not a series' observations.
    """

    name = "bayes"

    def __init__(self, rules: Rules, pool: Pool) -> None:
        if reason := why_no_bayes(rules):
            raise SmackdownError(reason)
        self.made_for, self.encoding = rules, WithMemory(MAX_SERIES)
        self._tree = tree = PublicTree(rules, symmetric=True)
        self._deals_seen, self._logs = 0, np.log(pool.weights)
        members = [seated(it, rules) for it in pool.policies]
        self._members = [
            _Members(tree, place, [strategy_of(tree, it, 1 - place) for it in members])
            for place in tree.places
        ]
        self._plans = lru_cache(maxsize=256)(self._best_plan)

    @property
    def belief(self) -> Floats:
        """The chance that its opponent is each member of the pool."""
        return np.asarray(softmax(self._logs))

    def at(self, rules: Rules) -> PlainPolicy:
        check_covers(self, rules)
        return super().at(rules)

    def recalling(self, past: Sequence[View], memory: Observations) -> PlainPolicy:
        """The result can be asked to recall more of the same series, and reads only what is new."""
        twin = copy.copy(self)
        twin.encoding, twin._deals_seen = OWN, len(past)
        twin._logs = self._logs + sum(map(self._likelihoods_of, past[self._deals_seen :]))
        return twin

    def _likelihoods_of(self, view: View) -> Floats:
        """For each member, the log of the chance that it would have played as was seen."""
        members, size = self._members[view.place], len(view.hand)
        if view.shown:
            theirs = view.shown[0][1]
            hand, its = self._number_of(theirs), len(theirs)
            if view.declarer == 1 - view.place:
                chances = np.array([it.declared[its][hand] for it in members.reaches])
            elif view.declarer == view.place and view.rules.wager:
                chances = np.array([it.called[PublicState(its, 1)][hand] for it in members.reaches])
            else:
                chances = np.array([it.passed[its][hand] for it in members.reaches])
        elif view.declarer == view.place:
            chances = members.uncalled[size][:, self._number_of(view.hand)]
        else:
            chances = -members.folding[size][:, self._number_of(view.hand)]
        return np.asarray(np.log(np.maximum(chances, 1e-300)))

    def _number_of(self, hand: Sequence[int]) -> int:
        return int(self._tree.lattice.number(np.array([count_ranks(hand)], np.int8))[0])

    def _best_plan(self, place: int, belief: tuple[float, ...]) -> Strategy:
        return self._tree.best_response(place, _Mixed(self._members[place], np.array(belief)))[1]

    def declaring(self, observations: Observations) -> Floats:
        chance, belief = np.ones(len(observations)), tuple(self.belief.round(4).tolist())
        for place, choice, rows, hands in by_public_state(self._tree.lattice, observations):
            if (table := self._plans(min(place, 1), belief).get(choice)) is not None:
                chance[rows] = table[hands]
        return chance
