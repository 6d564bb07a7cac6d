"""Action values at each information state: counterfactual, and in stakes."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
from smackdown_env.progress import Progress, no_progress
from smackdown_env.solver.core.lattice import Floats, Indices
from smackdown_env.solver.core.tabular import by_public_state, strategy_of
from smackdown_env.solver.core.tree import (
    PublicState,
    PublicTree,
    Strategy,
    ValuesAndBeliefs,
    whole_game,
)
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_env.solver.limits import MEMORY_GB, quick_horizon, tree_within, why_not_exact
from smackdown_env.solver.terminal_values import terminal_values

NEVER = 1e-9  # below this counterfactual reach, rounding would show in an action value
_SAME = 1e-12

Beyond = Literal["bounds", "nothing", "worst", "best"]
"""What a deal that outlasts the tree counts as."""


class Samples(NamedTuple):
    """Real choices that an agent made, a row each."""

    observations: Observations
    declared: NDArray[np.bool_]
    deals: Indices

    def at(self, rows: NDArray[Any]) -> "Samples":
        return Samples(*(column[rows] for column in self))


def samples_from(rules: Rules, made: Sequence[tuple[int, View, Action]]) -> Samples:
    """From each choice's deal, view and action."""
    return Samples(
        observations_of(rules, [view for _, view, _ in made]),
        np.array([action == DECLARE for _, _, action in made], dtype=np.bool_),
        np.array([deal for deal, _, _ in made], dtype=np.int64),
    )


def observations_of(rules: Rules, views: Sequence[View]) -> Observations:
    counts = np.array([count_ranks(view.hand) for view in views], np.int8).reshape(-1, RANKS)
    moments = np.array([(it.turn, it.stage, it.place) for it in views], int).reshape(-1, 3)
    return observe_hands(public_facts(rules)[*moments.T], counts, rules.deck.strengths(counts))


def quick_tree(rules: Rules, *policies: PlainPolicy) -> PublicTree:
    """As much of a two-player game as takes about a second."""
    symmetric, horizon = all(it.symmetric for it in policies), quick_horizon(rules, policies, 1)
    return tree_within(MEMORY_GB, rules, symmetric, horizon)


class CounterfactualValues:
    """Of each action of one `place`, given its `terminals` and with `strategy` playing on.

    Attributes:
        strategy: the one that was given, or else the best response.
        value: what it wins.
        declaring, passing: for each public state and hand, the action value times the
            counterfactual reach. `passing` has a row for each bound, or one if exact.
    """

    def __init__(
        self,
        tree: PublicTree,
        place: int,
        terminals: ValuesAndBeliefs,
        strategy: Strategy | None = None,
        beyond: Beyond = "bounds",
        progress: Progress = no_progress,
    ) -> None:
        self._progress, self._states = progress, len(tree.states(place))
        self.tree, self.place, self.terminals = tree, place, terminals
        self.declaring: dict[PublicState, Floats] = {}
        self.passing: dict[PublicState, Floats] = {}
        self._counterfactual_reach: dict[PublicState, Floats] = {}
        ending = terminals.at_horizon()
        if not tree.whole and beyond != "bounds":
            ending = {"nothing": 0 * ending[:1], "worst": ending[:1], "best": ending[1:]}[beyond]
        if strategy is None:
            self.value, self.strategy = tree.best_response(place, terminals, self._keep, ending)
        else:
            self.value = tree.value(place, terminals, strategy, self._keep, ending)
            self.strategy = strategy

    def _keep(self, state: PublicState, declaring: Floats, passing: Floats) -> None:
        self.declaring[state], self.passing[state] = declaring, passing
        self._progress(len(self.declaring) / self._states)

    def counterfactual_reach(self, state: PublicState) -> Floats:
        if state not in self._counterfactual_reach:
            self._counterfactual_reach[state] = self.terminals.counterfactual_reach(state)
        return self._counterfactual_reach[state]

    def action_values(self, state: PublicState, hands: Indices) -> tuple[Floats, Floats, Floats]:
        """In stakes: declaring, and the two bounds on passing. NaN where there is no such thing."""
        reach = self.counterfactual_reach(state)[hands]
        reach = np.where(reach < NEVER, np.nan, reach)
        allowed = self.tree.allowed(state.size)[hands]
        declaring = np.where(allowed, self.declaring[state][hands] / reach, np.nan)
        lower, upper = self.passing[state][[0, -1]][:, hands] / reach
        return declaring, lower, np.where(upper - lower > _SAME, upper, lower)

    def gain(self, state: PublicState, hands: Any = slice(None)) -> Floats:
        """The counterfactual value of declaring, less that of passing."""
        gain: Floats = self.declaring[state][hands] - self.passing[state][0, hands]
        return np.asarray(gain * self.tree.allowed(state.size)[hands])

    def advantages(self, samples: Samples, in_play: bool = True) -> Floats:
        """What each action of this place gains over the strategy. Outside the tree it is 0.

        Over a deal they add up, on average, to what the player wins beyond the strategy. They are
        for choices made `in_play` against this opponent. Otherwise they are counterfactual.
        """
        found = np.zeros(len(samples.declared))
        for place, state, rows, hands in by_public_state(self.tree.lattice, samples.observations):
            if place == self.place and state in self.declaring:
                residual = samples.declared[rows] * 1.0 - self.strategy[state][hands]
                found[rows] = residual * self.gain(state, hands)
                if in_play:
                    found[rows] /= np.maximum(self.counterfactual_reach(state)[hands], NEVER)
        return found

    def largest_advantage(self, state: PublicState) -> float:
        """With any hand and either action, and not `in_play`."""
        chance = self.strategy[state] * 1.0
        return float(np.abs(np.maximum(chance, 1 - chance) * self.gain(state)).max())


def counterfactual_values(
    rules: Rules,
    place: int,
    largest: int,
    opponents: Sequence[PlainPolicy],
    playing_on: PlainPolicy | None,
    horizon: int | None,
    memory_gb: float,
    progress: Progress = no_progress,
) -> CounterfactualValues:
    """For hands of up to `largest` cards. With no `horizon`, as deep as takes about a second.

    The `opponents` sit clockwise from the left of `place`.
    """
    policies = [*opponents] if playing_on is None else [*opponents, playing_on]
    if horizon is None:
        horizon = max(largest + 1, quick_horizon(rules, policies, seconds=1))
    horizon = min(whole_game(rules), whole_number("horizon", horizon, largest))
    tree = tree_within(memory_gb, rules, all(it.symmetric for it in policies), horizon, 10)
    strategy = None if playing_on is None else strategy_of(tree, playing_on, place)
    reaches = {
        at: tree.reach(strategy_of(tree, opponents[(at - place) % len(tree.places) - 1], at))
        for at in tree.places
        if at != place
    }
    terminals = terminal_values(tree, place, reaches)
    return CounterfactualValues(tree, place, terminals, strategy, progress=progress)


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
    if why_not_exact(rules := resolve_rules(rules), symmetric=False):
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
        values = counterfactual_values(rules, place, largest, opponents, mine, horizon, memory_gb)
        for _, state, rows, hands in by_public_state(values.tree.lattice, observations[own]):
            at = own[rows]
            declaring[at], lower[at], upper[at] = values.action_values(state, hands)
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
