"""Where a policy loses stakes that the best response to the same opponents would keep."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Unpack

import numpy as np

from smackdown_env.game.cards import format_cards, list_cards
from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.intervals import NORMAL_95, Bounds
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Player
from smackdown_env.solver.core.lattice import Floats, Indices
from smackdown_env.solver.core.tabular import strategy_of
from smackdown_env.solver.core.tree import (
    PublicState,
    PublicTree,
    TerminalValues,
    exploitability_from,
)
from smackdown_env.solver.grading.figures import iterative_deepening
from smackdown_env.solver.grading.mixing import as_policies
from smackdown_env.solver.limits import LimitKeywords, Limits
from smackdown_env.solver.terminal_values import terminals_by_place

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

    def job(tree: PublicTree) -> tuple[float, Review]:
        terminals, found = terminals_by_place(tree, table, limits.progress), Review([], [], [])
        for place in tree.places:
            _review_place(tree, policy, place, terminals(place), found)
        found.mistakes.sort(key=lambda mistake: -mistake.loss)
        return found.best.gap, found

    return iterative_deepening(job, rules, [policy, *table[1:]], limits)


def _review_place(
    tree: PublicTree, policy: PlainPolicy, place: int, terminals: TerminalValues, found: Review
) -> None:
    strategy = strategy_of(tree, policy, place)
    found.wins.append(tree.value(place, terminals, strategy))
    mine = tree.reach(strategy)
    del strategy  # in a long game, it is hundreds of megabytes

    def visit(state: PublicState, declaring: Floats, passing: Floats) -> None:
        # Where only bounds are known, the gain is whatever between them is nearest to 0.
        size = state.size
        gain = np.clip(0, declaring - passing[-1], declaring - passing[0]) * tree.allowed(size)
        dealt = tree.lattice.chances(size) / len(tree.places)  # of all deals, in this place
        if state.answering:
            declared = dealt * mine.called[state]
            passed = dealt * mine.passed[size] - declared
        else:
            declared, passed = dealt * mine.declared[size], dealt * mine.passed[size]
        found.mistakes.extend(mistakes_among(tree, place, state, gain, declared, passed))

    found.best_wins.append(tree.best_response(place, terminals, visit)[0])


def mistakes_among(
    tree: PublicTree,
    place: int,
    state: PublicState,
    gain: Floats,
    declared: Floats,
    passed: Floats,
    seen: Indices | None = None,
) -> Iterator[Mistake]:
    """From what declaring gains with each hand, and the share of all deals in which the agent
    declares, and passes, with it. The arrays are of every hand, or of the hands that were `seen`.
    """
    strengths = tree.lattice.strengths(state.size)
    hands = np.arange(len(strengths)) if seen is None else seen
    losses = np.where(gain > 0, passed * gain, declared * -gain)
    for combination, should_declare in itertools.product(tree.rules.deck.ladder, (True, False)):
        wrong = gain > 0 if should_declare else gain < 0
        rows = np.flatnonzero((strengths[hands] == combination) & wrong)
        if (loss := float(losses[rows].sum())) > _NEGLIGIBLE:
            worst = hands[rows[losses[rows].argmax()]]
            yield Mistake(
                place=place,
                round=state.turn(tree.rules, place) // len(tree.places) + 1,
                combination=combination,
                example=format_cards(list_cards(tree.lattice.counts(state.size, worst[None])[0])),
                declares=float(declared[rows].sum() / (declared[rows] + passed[rows]).sum()),
                should_declare=should_declare,
                loss=loss,
                exact=tree.whole and seen is None,
                answering=state.answering > 0,
                declarer=state.declarer(tree.rules, place),
                times=None if seen is None else int(np.count_nonzero(losses[rows])),
                margin=0.0 if seen is None else NORMAL_95 * math.hypot(*losses[rows]),
            )
