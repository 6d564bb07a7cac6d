"""What a choice gains or costs, with the luck of the cards taken out."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.batch.engine import Indices
from smackdown_env.game.actions import DECLARE, Action
from smackdown_env.game.cards import RANKS, count_ranks
from smackdown_env.game.combinations import strengths
from smackdown_env.game.observation import Observations, observe_hands, public_facts
from smackdown_env.game.rules import HAND_SIZE, Rules
from smackdown_env.game.seen import Seen
from smackdown_env.intervals import Bounds
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.duel import Duel
from smackdown_env.solver.core.lattice import Floats, lattice_of
from smackdown_env.solver.core.scope import Choice, Plan, Scope, following
from smackdown_env.solver.core.strategy import by_choice
from smackdown_env.solver.limits import quick_horizon

_NEVER = 1e-9  # below this chance, rounding would show in a worth


def advantage(declared: Any, chance: Any, lead: Any) -> Any:
    """What a choice gains over a baseline policy, which would have declared with `chance`.

    `lead` is what declaring is worth beyond passing, with the baseline playing on. Over a deal,
    the advantages add up, on average, to what the player wins beyond the baseline. If that is the
    best response, none is above 0, and each is minus the cost of its choice.
    """
    return (declared - chance) * lead


class Chosen(NamedTuple):
    """Real choices that an agent made, a row each."""

    observations: Observations
    declared: NDArray[np.bool_]
    deals: Indices

    def at(self, rows: NDArray[Any]) -> "Chosen":
        return Chosen(*(column[rows] for column in self))


def chosen_from(rules: Rules, made: Sequence[tuple[int, Seen, Action]]) -> Chosen:
    """From each choice's deal, view and action."""
    counts = np.array([count_ranks(view.hand) for _, view, _ in made], np.int8).reshape(-1, RANKS)
    moments = np.array([(it.turn, it.stage, it.place) for _, it, _ in made], int).reshape(-1, 3)
    observations = observe_hands(public_facts(rules)[*moments.T], counts, strengths(counts))
    declared = np.array([action == DECLARE for _, _, action in made], dtype=np.bool_)
    return Chosen(observations, declared, np.array([deal for deal, _, _ in made], dtype=np.int64))


def quick_scope(rules: Rules, *policies: PlainPolicy) -> Scope:
    """As much of a two-player game as takes about a second."""
    lattice = lattice_of(all(it.symmetric for it in policies))
    return Scope(rules, lattice, quick_horizon(rules, policies, seconds=1))


class Worths:
    """What each choice in one `place` is worth against a known opponent, at two players.

    Args:
        baseline: who plays on. None means the best response, so that advantages are costs.
        beyond: what a deal that outlasts the scope counts as: nothing, the worst or the best.

    Attributes:
        value: what the baseline wins.
        best: what the best response wins, if that is the baseline.
    """

    def __init__(
        self,
        scope: Scope,
        place: int,
        opponent: Plan,
        baseline: Plan | None = None,
        beyond: Literal["nothing", "worst", "best"] = "nothing",
    ) -> None:
        self._scope, self._place = scope, place
        self._duel = Duel(scope, place, scope.reach(opponent))
        self.best: Bounds | None = None
        if baseline is None:
            self.best, baseline = scope.best_reply(place, self._duel)
        self._baseline = baseline
        self.leads: dict[Choice, Floats] = {}
        """As the solver's values are: times the chance that the opponent lets play get there."""
        self._arriving: dict[Choice, Floats] = {}
        ending = self._duel.at_horizon()
        if not scope.whole:
            ending = {"nothing": 0 * ending[:1], "worst": ending[:1], "best": ending[1:]}[beyond]
        dealt = scope.work_back(place, self._duel, self._follow, ending=ending)
        self.value = float(dealt[0] @ scope.lattice.chances(HAND_SIZE))

    def _follow(self, choice: Choice, declaring: Floats, passing: Floats) -> Floats:
        self.leads[choice] = (declaring - passing[0]) * self._scope.allowed(choice.size)
        return following(self._baseline)(choice, declaring, passing)

    def advantages(self, chosen: Chosen, in_play: bool = True) -> Floats:
        """Of each choice that is of this place and within the scope; else 0.

        They are for choices made `in_play` against this opponent. Otherwise each is multiplied by
        the chance that the opponent would have let play get there.
        """
        found = np.zeros(len(chosen.declared))
        for place, choice, rows, hands in by_choice(self._scope.lattice, chosen.observations):
            if place == self._place and choice in self.leads:
                lead = self.leads[choice][hands]
                lead = lead / self._chance_of_arriving(choice)[hands] if in_play else lead
                found[rows] = advantage(
                    chosen.declared[rows] * 1.0, self._baseline[choice][hands], lead
                )
        return found

    def _chance_of_arriving(self, choice: Choice) -> Floats:
        if choice not in self._arriving:
            self._arriving[choice] = np.maximum(self._duel.opposing(*choice).sum(axis=1), _NEVER)
        return self._arriving[choice]

    def largest_advantage(self, choice: Choice) -> float:
        """With any hand and either action, and not `in_play`."""
        chance = self._baseline[choice] * 1.0
        return float(np.abs(np.maximum(chance, 1 - chance) * self.leads[choice]).max())
