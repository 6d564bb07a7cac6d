"""Where a policy loses stakes that the best response to the same opponents would keep."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Unpack

import numpy as np

from smackdown_env.game.cards import format_cards, list_cards
from smackdown_env.game.combinations import Combination
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.intervals import Bounds
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Player
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.core.scope import (
    Choice,
    Prospects,
    Reach,
    Scope,
    exploitability_from,
    following,
)
from smackdown_env.solver.core.strategy import plan_of
from smackdown_env.solver.grading.figures import deepen, prospects_against
from smackdown_env.solver.grading.mixing import as_policies
from smackdown_env.solver.limits import LimitKeywords, Limits

_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Mistake:
    """The hands of one place, round and combination with which the policy should do otherwise.

    Attributes:
        round: counted from 1.
        example: the costliest such hand.
        declares: how often the policy declares, or calls, with these hands.
        should_declare: what the best response does with them.
        loss: in stakes per deal, over all places.
        exact: false if large hands were left out, so that the true loss may be greater.
        answering: whether the choice is to call or fold.
        declarer: then, the place of whoever made the wager.
    """

    place: int
    round: int
    combination: Combination
    example: str
    declares: float
    should_declare: bool
    loss: float
    exact: bool
    answering: bool = False
    declarer: int | None = None


class Review(NamedTuple):
    """One policy against a table of another, from one pass over the game."""

    wins: list[Bounds]
    """By place."""
    best_wins: list[Bounds]
    """What the best response wins in each place."""
    mistakes: list[Mistake]

    @property
    def best(self) -> Bounds:
        return exploitability_from(self.best_wins)


def mistakes(
    rules: Rules | str, policy: Player, opponent: Player, **keywords: Unpack[LimitKeywords]
) -> list[Mistake]:
    """The mistakes of `policy` against a table of `opponent`, costliest first.

    In a whole game, the losses add up to what the best response wins beyond `policy`.
    """
    rules, limits = resolve_rules(rules), Limits(**keywords)
    mine, theirs = as_policies([policy, opponent], rules, limits.memory_gb)
    return review(rules, mine, theirs, limits).mistakes


def review(rules: Rules, policy: PlainPolicy, opponent: PlainPolicy, limits: Limits) -> Review:
    table = [opponent] * rules.num_players

    def job(scope: Scope) -> tuple[float, Review]:
        prospects, found = prospects_against(scope, table, limits.progress), Review([], [], [])
        for place in scope.places:
            _review_place(scope, policy, place, prospects(place), found)
        found.mistakes.sort(key=lambda mistake: -mistake.loss)
        return found.best.gap, found

    return deepen(job, rules, [policy, *table[1:]], limits)


def _review_place(
    scope: Scope, policy: PlainPolicy, place: int, prospects: Prospects, found: Review
) -> None:
    plan = plan_of(scope, policy, place)
    found.wins.append(scope.winnings(place, prospects, following(plan)))
    mine = scope.reach(plan)
    del plan  # in a long game, it is hundreds of megabytes

    def watch(choice: Choice, gain: Floats) -> None:
        found.mistakes.extend(_faults(scope, place, choice, mine, gain))

    found.best_wins.append(scope.best_reply(place, prospects, watch)[0])


def _faults(
    scope: Scope, place: int, choice: Choice, mine: Reach, gain: Floats
) -> Iterator[Mistake]:
    lattice, players, size = scope.lattice, len(scope.places), choice.size
    answering, declarer = choice.answering > 0, choice.declarer(scope.rules, place)
    dealt = lattice.chances(size) / players  # so many of all deals are played in this place
    declared = dealt * (mine.called[choice] if answering else mine.declared[size])
    passed = dealt * mine.passed[size] - declared * answering
    losses = np.where(gain > 0, passed * gain, declared * -gain)
    turn = choice.turn(scope.rules, place)
    for combination in Combination:
        holding = lattice.strengths(size) == combination
        for should_declare in (True, False):
            hands = np.flatnonzero(holding & (gain > 0 if should_declare else gain < 0))
            loss = float(losses[hands].sum())
            if loss > _NEGLIGIBLE:
                worst = lattice.counts(size, hands[[losses[hands].argmax()]])[0]
                example = format_cards(list_cards(worst))
                declares = float(declared[hands].sum() / (declared[hands] + passed[hands]).sum())
                situation = place, turn // players + 1, combination, example
                verdict = declares, should_declare, loss, scope.whole
                yield Mistake(*situation, *verdict, answering, declarer)
