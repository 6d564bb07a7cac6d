"""Where a policy loses stakes that the best response to the same opponents would keep."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Unpack

import numpy as np

from smackdown_env.batch.engine import Indices
from smackdown_env.game.cards import format_cards, list_cards
from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.intervals import NORMAL_95, Bounds
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Player
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.core.scope import Choice, Prospects, Scope, exploitability_from
from smackdown_env.solver.core.strategy import plan_of
from smackdown_env.solver.grading.figures import deepen
from smackdown_env.solver.grading.mixing import as_policies
from smackdown_env.solver.limits import LimitKeywords, Limits
from smackdown_env.solver.prospects import prospects_against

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
        exact: false if large hands were left out, so that the true loss may be greater, or if it
            is from an audit.
        answering: whether the choice is to call or fold.
        declarer: then, the place of whoever made the wager.
        times, margin: in an audit, how often it was seen, and the loss's margin at 95%.
    """

    place: int
    round: int
    combination: AnyCombination
    example: str
    declares: float
    should_declare: bool
    loss: float
    exact: bool
    answering: bool = False
    declarer: int | None = None
    times: int | None = None
    margin: float = 0.0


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
    found.wins.append(scope.play(place, prospects, plan)[0])
    mine = scope.reach(plan)
    del plan  # in a long game, it is hundreds of megabytes

    def watch(choice: Choice, declaring: Floats, passing: Floats) -> None:
        # Where only bounds are known, the gain is whatever between them is nearest to 0.
        size = choice.size
        gain = np.clip(0, declaring - passing[-1], declaring - passing[0]) * scope.allowed(size)
        dealt = scope.lattice.chances(size) / len(scope.places)  # of all deals, in this place
        if choice.answering:
            declared = dealt * mine.called[choice]
            passed = dealt * mine.passed[size] - declared
        else:
            declared, passed = dealt * mine.declared[size], dealt * mine.passed[size]
        found.mistakes.extend(mistakes_among(scope, place, choice, gain, declared, passed))

    found.best_wins.append(scope.play(place, prospects, watch=watch)[0])


def mistakes_among(
    scope: Scope,
    place: int,
    choice: Choice,
    gain: Floats,
    declared: Floats,
    passed: Floats,
    seen: Indices | None = None,
) -> Iterator[Mistake]:
    """From what declaring gains with each hand, and the share of all deals in which the agent
    declares, and passes, with it. The arrays are of every hand, or of the hands that were `seen`.
    """
    strengths = scope.lattice.strengths(choice.size)
    hands = np.arange(len(strengths)) if seen is None else seen
    losses = np.where(gain > 0, passed * gain, declared * -gain)
    for combination, should_declare in itertools.product(scope.rules.deck.ladder, (True, False)):
        wrong = gain > 0 if should_declare else gain < 0
        rows = np.flatnonzero((strengths[hands] == combination) & wrong)
        if (loss := float(losses[rows].sum())) > _NEGLIGIBLE:
            worst = hands[rows[losses[rows].argmax()]]
            yield Mistake(
                place=place,
                round=choice.turn(scope.rules, place) // len(scope.places) + 1,
                combination=combination,
                example=format_cards(list_cards(scope.lattice.counts(choice.size, worst[None])[0])),
                declares=float(declared[rows].sum() / (declared[rows] + passed[rows]).sum()),
                should_declare=should_declare,
                loss=loss,
                exact=scope.whole and seen is None,
                answering=choice.answering > 0,
                declarer=choice.declarer(scope.rules, place),
                times=None if seen is None else int(np.count_nonzero(losses[rows])),
                margin=0.0 if seen is None else NORMAL_95 * math.hypot(*losses[rows]),
            )
