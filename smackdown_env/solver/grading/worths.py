"""What each action is worth at a choice, with the luck of the cards taken out."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smackdown_env.batch.engine import Indices
from smackdown_env.errors import SmackdownError, shown, whole_number
from smackdown_env.game.actions import DECLARE, Action
from smackdown_env.game.cards import RANKS, count_ranks
from smackdown_env.game.choices import of_another_game
from smackdown_env.game.naming import describe_game
from smackdown_env.game.observation import (
    TO_DRAW,
    Observations,
    observe_hands,
    own_size,
    public_facts,
    read_part,
    turns_in,
)
from smackdown_env.game.rules import Rules, resolve_rules, same_game
from smackdown_env.game.state import View
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Player
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.core.scope import Choice, Plan, Scope, whole_game
from smackdown_env.solver.core.strategy import by_choice, plan_of
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_env.solver.limits import MEMORY_GB, can_weigh_a_hand, quick_horizon, scope_within
from smackdown_env.solver.prospects import full_prospects

NEVER = 1e-9  # below this chance that play gets to a choice, rounding would show in its worth
_SAME = 1e-12

Beyond = Literal["bounds", "nothing", "worst", "best"]
"""What a deal that outlasts the scope counts as."""


class Chosen(NamedTuple):
    """Real choices that an agent made, a row each."""

    observations: Observations
    declared: NDArray[np.bool_]
    deals: Indices

    def at(self, rows: NDArray[Any]) -> "Chosen":
        return Chosen(*(column[rows] for column in self))


def chosen_from(rules: Rules, made: Sequence[tuple[int, View, Action]]) -> Chosen:
    """From each choice's deal, view and action."""
    return Chosen(
        observations_of(rules, [view for _, view, _ in made]),
        np.array([action == DECLARE for _, _, action in made], dtype=np.bool_),
        np.array([deal for deal, _, _ in made], dtype=np.int64),
    )


def observations_of(rules: Rules, views: Sequence[View]) -> Observations:
    counts = np.array([count_ranks(view.hand) for view in views], np.int8).reshape(-1, RANKS)
    moments = np.array([(it.turn, it.stage, it.place) for it in views], int).reshape(-1, 3)
    return observe_hands(public_facts(rules)[*moments.T], counts, rules.deck.strengths(counts))


def quick_scope(rules: Rules, *policies: PlainPolicy) -> Scope:
    """As much of a two-player game as takes about a second."""
    symmetric, horizon = all(it.symmetric for it in policies), quick_horizon(rules, policies, 1)
    return scope_within(MEMORY_GB, rules, symmetric, horizon)


class Worths:
    """What each choice in one `place` is worth against the others, with `plan` playing on.

    The `opponents` are one plan at two players, and with a small deck a plan for each other place.

    Attributes:
        plan: the one that was given, or else the best response.
        value: what it wins.
        declaring, passing: for each choice and hand, the action's worth times the chance that the
            opponent lets play get there. `passing` has a row for each bound, or one if exact.
    """

    def __init__(
        self,
        scope: Scope,
        place: int,
        opponents: Plan | Sequence[Plan | None],
        plan: Plan | None = None,
        beyond: Beyond = "bounds",
        progress: Callable[[], None] | None = None,
    ) -> None:
        self._progress = progress
        by_place = (
            enumerate(opponents) if isinstance(opponents, Sequence) else [(1 - place, opponents)]
        )
        reaches = {at: scope.reach(plan) for at, plan in by_place if plan is not None}
        self.scope, self.place, self.prospects = scope, place, full_prospects(scope, place, reaches)
        self.declaring: dict[Choice, Floats] = {}
        self.passing: dict[Choice, Floats] = {}
        self._arriving: dict[Choice, Floats] = {}
        ending = self.prospects.at_horizon()
        if not scope.whole and beyond != "bounds":
            ending = {"nothing": 0 * ending[:1], "worst": ending[:1], "best": ending[1:]}[beyond]
        self.value, self.plan = scope.play(place, self.prospects, plan, self._keep, ending)

    def _keep(self, choice: Choice, declaring: Floats, passing: Floats) -> None:
        self.declaring[choice], self.passing[choice] = declaring, passing
        if self._progress:
            self._progress()

    def arriving(self, choice: Choice) -> Floats:
        if choice not in self._arriving:
            self._arriving[choice] = self.prospects.arriving(choice)
        return self._arriving[choice]

    def of_hands(self, choice: Choice, hands: Indices) -> tuple[Floats, Floats, Floats]:
        """In stakes: declaring, and the two bounds on passing. NaN where there is no such thing."""
        arriving = self.arriving(choice)[hands]
        arriving = np.where(arriving < NEVER, np.nan, arriving)
        allowed = self.scope.allowed(choice.size)[hands]
        declaring = np.where(allowed, self.declaring[choice][hands] / arriving, np.nan)
        lower, upper = self.passing[choice][[0, -1]][:, hands] / arriving
        return declaring, lower, np.where(upper - lower > _SAME, upper, lower)

    def lead(self, choice: Choice, hands: Any = slice(None)) -> Floats:
        """What declaring gains over passing, times the chance that play gets there."""
        gain: Floats = self.declaring[choice][hands] - self.passing[choice][0, hands]
        return np.asarray(gain * self.scope.allowed(choice.size)[hands])

    def advantages(self, chosen: Chosen, in_play: bool = True) -> Floats:
        """What each choice of this place, and within the scope, gains over the plan; else 0.

        Over a deal they add up, on average, to what the player wins beyond the plan. They are for
        choices made `in_play` against this opponent. Otherwise each is multiplied by the chance
        that the opponent would have let play get there.
        """
        found = np.zeros(len(chosen.declared))
        for place, choice, rows, hands in by_choice(self.scope.lattice, chosen.observations):
            if place == self.place and choice in self.declaring:
                surprise = chosen.declared[rows] * 1.0 - self.plan[choice][hands]
                found[rows] = surprise * self.lead(choice, hands)
                if in_play:
                    found[rows] /= np.maximum(self.arriving(choice)[hands], NEVER)
        return found

    def largest_advantage(self, choice: Choice) -> float:
        """With any hand and either action, and not `in_play`."""
        chance = self.plan[choice] * 1.0
        return float(np.abs(np.maximum(chance, 1 - chance) * self.lead(choice)).max())


def worths_for(
    rules: Rules,
    place: int,
    largest: int,
    opponents: Sequence[PlainPolicy],
    playing_on: PlainPolicy | None,
    horizon: int | None,
    memory_gb: float,
    progress: Callable[[], None] | None = None,
) -> Worths:
    """For hands of up to `largest` cards. With no `horizon`, as deep as takes about a second.

    The `opponents` sit clockwise from the left of `place`.
    """
    policies = [*opponents] if playing_on is None else [*opponents, playing_on]
    if horizon is None:
        horizon = max(largest + 1, quick_horizon(rules, policies, seconds=1))
    horizon = min(whole_game(rules), whole_number("horizon", horizon, largest))
    scope = scope_within(memory_gb, rules, all(it.symmetric for it in policies), horizon, 10)
    plan = None if playing_on is None else plan_of(scope, playing_on, place)
    theirs = [
        None if at == place else plan_of(scope, opponents[(at - place) % len(scope.places) - 1], at)
        for at in scope.places
    ]
    return Worths(scope, place, theirs, plan, progress=progress)


class ActionValues(NamedTuple):
    """In stakes, an entry for each position. In answer to a wager, they are to call and to fold.

    Both are NaN where the opponent would hardly ever let play get there, and `declare_value` where
    the hand may not declare. `pass_value` is right to within `margin`, which is 0 where the game is
    solved whole.
    """

    declare_value: Floats
    pass_value: Floats
    margin: Floats


def action_values(
    rules: Rules | str,
    positions: Sequence[View] | ArrayLike,
    against: Player,
    playing_on: Player | None = None,
    *,
    horizon: int | None = None,
    memory_gb: float = MEMORY_GB,
) -> ActionValues:
    """What each action is worth in many `positions`: views, or an array of observations.

    `playing_on` finishes the deal after a pass. With None, the best response to `against` does.
    """
    if not can_weigh_a_hand(rules := resolve_rules(rules)):
        raise SmackdownError(
            f"at {rules.num_players} players action_values needs a small deck: `explain` simulates"
        )
    observations = _checked_positions(rules, positions)
    opponent = as_one_policy(against, rules, memory_gb)
    mine = None if playing_on is None else as_one_policy(playing_on, rules, memory_gb)
    declaring, lower, upper = np.empty((3, len(observations)))
    places = read_part(rules.deck, observations, "place")[:, 0]
    last_turn = int(turns_in(rules.deck, observations).max(initial=0))
    largest, opponents = max(rules.hand_sizes(last_turn + 1)), [opponent] * (rules.num_players - 1)
    for place in np.unique(places).tolist():
        own = np.flatnonzero(places == place)
        worths = worths_for(rules, place, largest, opponents, mine, horizon, memory_gb)
        for _, choice, rows, hands in by_choice(worths.scope.lattice, observations[own]):
            at = own[rows]
            declaring[at], lower[at], upper[at] = worths.of_hands(choice, hands)
    return ActionValues(declaring, (lower + upper) / 2, np.nan_to_num(upper - lower) / 2)


def check_view(rules: Rules, view: View) -> None:
    if not same_game(view.rules, rules):
        theirs, ours = describe_game(view.rules), describe_game(rules)
        raise SmackdownError(f"the view is of {theirs}, not {ours}")
    if view.mover != view.place or view.stage == TO_DRAW:
        raise SmackdownError("the view's player has neither just drawn nor a wager to answer")


def _checked_positions(rules: Rules, positions: Any) -> Observations:
    if isinstance(positions, Sequence) and all(isinstance(it, View) for it in positions):
        for view in positions:
            check_view(rules, view)
        return observations_of(rules, positions)
    given, size = np.asarray(positions), own_size(rules)
    if given.ndim != 2 or given.shape[1] != size or given.dtype.kind != "f":
        raise SmackdownError(
            f"positions must be a list of views, or observations of shape (B, {size}), such as the "
            f"first {size} columns of a series', not {shown(positions)}"
        )
    if (wrong := np.flatnonzero(of_another_game(rules, given))).size:
        raise SmackdownError(f"row {wrong[0]} is of no choice at {describe_game(rules)}")
    return given.astype(np.float32)
