"""One hand, explained: what a policy does with it, and what each action is worth."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.actions import DECLARE
from smackdown_env.game.cards import Cards, count_ranks, format_cards, parse_cards
from smackdown_env.game.choices import decision_observations, declarer_for, turn_of
from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.observation import Masks, Observations
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.game.state import View
from smackdown_env.intervals import Worth
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Player, for_each_seat
from smackdown_env.progress import no_progress
from smackdown_env.solver.core.tabular import by_public_state
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.solver.grading.action_values import (
    CounterfactualValues,
    check_view,
    counterfactual_values,
)
from smackdown_env.solver.grading.mixing import as_one_policy, as_policies
from smackdown_env.solver.limits import MEMORY_GB, why_no_quick_equilibrium, why_not_exact
from smackdown_env.solver.many_players.rollouts import HandValues, roll_out


@dataclass(frozen=True)
class Explanation:
    """When answering a wager, read "call" for "declare" and "fold" for "pass".

    Attributes:
        round: counted from 1.
        declarer: the place that is being answered, if any.
        declares: the policy's chance of declaring.
        equilibrium: the equilibrium's, where one is on offer.
        declare_value: None if the hand may not declare.
        pass_value: with the policy playing on, unless `explain` was told otherwise.
        opponents: for each other place, the chance that it holds each combination.
    """

    rules: Rules
    hand: str
    combination: AnyCombination
    place: int
    round: int
    declarer: int | None
    declares: float
    equilibrium: float | None
    declare_value: Worth | None
    pass_value: Worth
    opponents: Mapping[int, Mapping[AnyCombination, float]]

    @property
    def answering(self) -> bool:
        return self.declarer is not None


def checked_position(
    rules: Rules, hand: Cards, place: int, answering: bool, declarer: int | None
) -> tuple[list[int], Observations, Masks]:
    """The ranks in `hand`, and what `place` sees with it. An impossible position is refused."""
    cards = sorted(parse_cards(hand))
    rules.deck.check_has(cards)
    return cards, *decision_observations(rules, [count_ranks(cards)], place, answering, declarer)


def explain(
    rules: Rules | str,
    policy: Player,
    hand: Cards | View,
    place: int | None = None,
    against: Player | Sequence[Player] | None = None,
    *,
    answering: bool = False,
    declarer: int | None = None,
    playing_on: Player | Literal["policy"] | None = "policy",
    horizon: int | None = None,
    memory_gb: float = MEMORY_GB,
    simulate: bool = False,
    deals: int = 50_000,
    seed: int = 0,
    equilibrium: bool = True,
    progress: Callable[[], None] | None = None,
) -> Explanation:
    """The choice of the player in `place` who has just drawn to `hand`, or is `answering` with it.

    A `View` says all of that by itself. Otherwise the place is 0 unless it is given.

    The others play `against`, which may be a list clockwise from this player's left, or else
    `policy` too. They have passed so far. After a pass, `playing_on` finishes the deal: the policy,
    another, or with None the best response.

    Two players and small decks get exact figures. In a long game, `pass_value` may be bounds, which
    a larger `horizon` narrows. Other tables get `deals` simulated deals, as any game does if it is
    told to `simulate`, and there the best response cannot play on.
    At three or more players, an answer needs the `declarer`'s place.
    Without `equilibrium`, the game is not solved to say what `nash` would do.
    `progress` is called between the steps of the work, and can end it by raising an error.
    """
    rules = resolve_rules(rules)
    if isinstance(hand, View):
        check_view(rules, hand)
        if place not in (None, hand.place) or declarer not in (None, hand.declarer):
            raise SmackdownError("a view has its own place and declarer: leave them out")
        place, declarer, hand = hand.place, hand.declarer, hand.hand
    place = place or 0
    cards, observations, masks = checked_position(rules, hand, place, answering, declarer)
    declarer, may_declare = declarer_for(rules, place, answering, declarer), masks[0, DECLARE]
    others = for_each_seat(policy if against is None else against, rules.num_players - 1)
    mine, *theirs = as_policies([policy, *others], rules, memory_gb)
    finisher: PlainPolicy | None = mine
    if playing_on != "policy":
        finisher = None if playing_on is None else as_one_policy(playing_on, rules, memory_gb)
    turn = turn_of(rules, len(cards), place, declarer)

    # Where only symmetric policies have exact figures, one hand's would take minutes.
    if not simulate and not why_not_exact(rules, symmetric=False):
        largest = max(rules.hand_sizes(turn + 1))
        tell = (lambda share: progress()) if progress else no_progress
        values = counterfactual_values(
            rules, place, largest, theirs, finisher, horizon, memory_gb, tell
        )
        found = _solved(values, observations)
    elif finisher is None:
        raise SmackdownError(
            "the best response can play on only at 2 players or with a small deck, and never in "
            "simulated deals"
        )
    else:
        deals = whole_number("deals", deals, 2, 1_000_000)
        found = roll_out(rules, [finisher, *theirs], cards, place, turn, deals, seed)
    if found is None:
        remedy = "a smaller hand" if turn >= rules.num_players else "another place"
        raise SmackdownError(
            f"play hardly ever comes to this point in round {turn // rules.num_players + 1}, as "
            f"the opponents would have played otherwise: try {remedy}, or other opponents"
        )

    def chance_of(player: PlainPolicy) -> float:
        return float(player.ask(observations)[0]) if may_declare else 0.0

    solvable = equilibrium and not why_no_quick_equilibrium(rules)
    return Explanation(
        rules=rules,
        hand=format_cards(cards),
        combination=rules.deck.strongest(count_ranks(cards)),
        place=place,
        round=turn // rules.num_players + 1,
        declarer=declarer,
        declares=chance_of(mine),
        equilibrium=chance_of(quick_equilibrium(rules).policy) if solvable else None,
        declare_value=found.declaring if may_declare else None,
        pass_value=found.passing,
        opponents={
            other: dict(zip(rules.deck.ladder, np.clip(chances, 0, 1).tolist(), strict=True))
            for other, chances in found.beliefs.items()
        },
    )


def _solved(values: CounterfactualValues, observation: Observations) -> HandValues | None:
    ((_, state, _, hands),) = by_public_state(values.tree.lattice, observation)
    (declaring,), (lower,), (upper,) = values.action_values(state, hands)
    if np.isnan(lower):
        return None
    held = {at: it[hands[0]] for at, it in values.terminals.beliefs(state).items()}
    beliefs = {at: chances / chances.sum() for at, chances in held.items()}
    return HandValues(Worth(declaring, declaring), Worth(lower, upper), beliefs)
