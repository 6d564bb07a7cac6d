"""One hand, explained: what a policy does with it, and what each action is worth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.actions import DECLARE, PASS
from smackdown_env.game.cards import Cards, check_one_deck, count_ranks, format_cards, parse_cards
from smackdown_env.game.combinations import Combination, strongest
from smackdown_env.game.observation import (
    Masks,
    Observations,
    decision_observations,
    declarer_for,
    turn_of,
)
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.intervals import Worth
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Player, for_each_seat
from smackdown_env.solver.core.duel import Duel
from smackdown_env.solver.core.lattice import Floats, lattice_of
from smackdown_env.solver.core.scope import Choice, Scope, following, whole_game
from smackdown_env.solver.core.strategy import plan_of
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.solver.grading.mixing import as_policies
from smackdown_env.solver.limits import (
    MEMORY_GB,
    check_memory,
    gigabytes,
    quick_horizon,
    why_no_quick_equilibrium,
)
from smackdown_env.solver.many_players.rollouts import roll_out

_NEVER = 1e-9  # below this chance of the passes so far, rounding would show in the values
_SAME = 1e-12


@dataclass(frozen=True)
class Explanation:
    """When answering a wager, read "call" for "declare" and "fold" for "pass".

    Attributes:
        round: counted from 1.
        declarer: the place that is being answered, if any.
        declares: the policy's chance of declaring.
        equilibrium: the equilibrium's, where one is on offer.
        declare_value: None if the hand may not declare.
        pass_value: with the policy playing on.
        opponents: for each other place, the chance that it holds each combination.
    """

    rules: Rules
    hand: str
    combination: Combination
    place: int
    round: int
    declarer: int | None
    declares: float
    equilibrium: float | None
    declare_value: Worth | None
    pass_value: Worth
    opponents: Mapping[int, Mapping[Combination, float]]

    @property
    def answering(self) -> bool:
        return self.declarer is not None


def checked_position(
    rules: Rules, hand: Cards, place: int, answering: bool, declarer: int | None
) -> tuple[list[int], Observations, Masks]:
    """The ranks in `hand`, and what `place` sees with it. An impossible position is refused."""
    cards = sorted(parse_cards(hand))
    check_one_deck(cards)
    return cards, *decision_observations(rules, [count_ranks(cards)], place, answering, declarer)


def explain(
    rules: Rules | str,
    policy: Player,
    hand: Cards,
    place: int = 0,
    against: Player | Sequence[Player] | None = None,
    *,
    answering: bool = False,
    declarer: int | None = None,
    horizon: int | None = None,
    memory_gb: float = MEMORY_GB,
    deals: int = 50_000,
    seed: int = 0,
    equilibrium: bool = True,
) -> Explanation:
    """The choice of the player in `place` who has just drawn to `hand`, or is `answering` with it.

    The others play `against`, which may be a list clockwise from this player's left, or else
    `policy` too. They have passed so far. Two players get exact
    figures. In a long game, `pass_value` may be bounds, which a larger `horizon` narrows. Larger
    tables get `deals` simulated deals, and an answer there needs the `declarer`'s place.
    Without `equilibrium`, the game is not solved to say what `nash` would do.
    """
    rules = resolve_rules(rules)
    cards, observations, masks = checked_position(rules, hand, place, answering, declarer)
    declarer, may_declare = declarer_for(rules, place, answering, declarer), masks[0, DECLARE]
    others = for_each_seat(policy if against is None else against, rules.num_players - 1)
    mine, *theirs = as_policies([policy, *others], rules, memory_gb)
    turn = turn_of(rules, len(cards), place, declarer)

    if rules.num_players == 2:
        choice = Choice(len(cards), int(declarer is not None))
        found = _solved(rules, mine, theirs[0], cards, place, choice, horizon, memory_gb)
    else:
        deals = whole_number("deals", deals, 2, 1_000_000)
        found = _simulated(rules, [mine, *theirs], cards, place, turn, deals, seed)
    if found is None:
        raise SmackdownError(
            f"play hardly ever comes to this point in round {turn // rules.num_players + 1}, as "
            "the opponents would have played otherwise: try a smaller hand, or other opponents"
        )

    def chance_of(player: PlainPolicy) -> float:
        return float(player.ask(observations)[0]) if may_declare else 0.0

    solvable = equilibrium and not why_no_quick_equilibrium(rules)
    return Explanation(
        rules=rules,
        hand=format_cards(cards),
        combination=strongest(count_ranks(cards)),
        place=place,
        round=turn // rules.num_players + 1,
        declarer=declarer,
        declares=chance_of(mine),
        equilibrium=chance_of(quick_equilibrium(rules).policy) if solvable else None,
        declare_value=found[0] if may_declare else None,
        pass_value=found[1],
        opponents={
            other: dict(zip(Combination, np.clip(chances, 0, 1).tolist(), strict=True))
            for other, chances in found[2].items()
        },
    )


Found = tuple[Worth, Worth, dict[int, Floats]]


def _solved(
    rules: Rules,
    mine: PlainPolicy,
    theirs: PlainPolicy,
    cards: list[int],
    place: int,
    choice: Choice,
    horizon: int | None,
    memory_gb: float,
) -> Found | None:
    size, lattice = choice.size, lattice_of(mine.symmetric and theirs.symmetric)
    if horizon is None:  # an answer ends the deal, so nothing past it counts
        horizon = max(size + 1, 0 if choice.answering else quick_horizon(rules, [mine, theirs], 1))
    horizon = min(whole_game(rules), whole_number("horizon", horizon, size + choice.answering))
    check_memory(gigabytes(rules, lattice, horizon), memory_gb, horizon, lattice.symmetric)
    counts = np.array([count_ranks(cards)], dtype=np.int8)
    scope, hand = Scope(rules, lattice, horizon), lattice.number(counts)[0]
    duel = Duel(scope, place, scope.reach(plan_of(scope, theirs, 1 - place)))
    holding = duel.opposing(size, choice.answering)[hand]
    if (reached := holding.sum()) < _NEVER:
        return None
    if choice.answering:
        bold, timid = duel.showing(size)[hand] / reached, np.array([-1.0])
    else:
        playing_on = following(plan_of(scope, mine, place, smallest=size))
        bold = duel.declaring(size)[hand] / reached
        timid = scope.work_back(place, duel, playing_on, down_to=size)[:, hand] / reached
    lower, upper = timid[0], timid[-1] if timid[-1] - timid[0] > _SAME else timid[0]
    return Worth(bold, bold), Worth(lower, upper), {1 - place: holding / reached}


def _simulated(
    rules: Rules,
    policies: list[PlainPolicy],
    cards: list[int],
    place: int,
    turn: int,
    deals: int,
    seed: int,
) -> Found | None:
    found = roll_out(rules, policies, cards, place, turn, deals, seed)
    if found is None:
        return None
    bold, timid = (
        Worth(mean - margin, mean + margin, simulated=True)
        for mean, margin in (found.stakes[DECLARE], found.stakes[PASS])
    )
    return bold, timid, found.holdings
