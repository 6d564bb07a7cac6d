"""The order of play: who moves when, what they may do, and where each action leads."""

from dataclasses import dataclass, field
from functools import cache, lru_cache

from smackdown_env.actions import DECLARE, DRAW, PASS, Action
from smackdown_env.cards import DECK_SIZE, RANKS, SUITS
from smackdown_env.observation import ANSWERING, DRAWN, TO_DRAW, facts_as_bytes
from smackdown_env.rules import HAND_SIZE, Rules

CHANCE = -1
"""Who is to move while a card is being dealt or drawn."""

Outcomes = list[list[tuple[int, float] | None]]
"""By rank, and by how many of that rank are left: the rank and its chance, or None."""


@dataclass(slots=True, eq=False, repr=False)
class Point:
    """A point in a deal, whatever the cards are. A deal has only a few hundred, made once."""

    rules: Rules
    turn: int
    stage: int
    mover: int | None
    """A place, `CHANCE`, or None at the end."""
    after: dict[Action, "Point"] = field(default_factory=dict)
    """Each legal action, in order, and where it leads."""
    declarer: int | None = None
    card: "Card | None" = None
    """Where chance moves."""
    facts: list[bytes] = field(init=False)
    """By place, the public part of its observation."""

    def __post_init__(self) -> None:
        self.facts = facts_as_bytes(self.rules, self.turn, self.stage)


@dataclass(slots=True, eq=False, repr=False)
class Card:
    """The next card: who gets it, what it may be, and what follows."""

    place: int
    outcomes: Outcomes
    with_combination: Point
    with_nothing: Point


@lru_cache(maxsize=64)
def course_of(rules: Rules) -> tuple[Point, Point]:
    """The point before any card is dealt, and the first turn. Each point is made from those that
    follow it, so the rules are laid out from the end of a deal to its start."""
    point = Point(rules, rules.turns - 1, DRAWN, None)  # after the last pass, all show
    for turn in reversed(range(rules.turns)):
        point = _turn(rules, turn, next_turn=point)
    first_turn = point
    for dealt in reversed(range(HAND_SIZE * rules.num_players)):
        card = Card(dealt // HAND_SIZE, _outcomes(DECK_SIZE - dealt), point, point)
        point = Point(rules, 0, TO_DRAW, CHANCE, card=card)
    return point, first_turn


def _turn(rules: Rules, turn: int, next_turn: Point) -> Point:
    """A player draws, and then passes, or declares if it holds a combination or may wager."""
    place, stock = turn % rules.num_players, DECK_SIZE - HAND_SIZE * rules.num_players - turn
    choice = Point(rules, turn, DRAWN, place, {DECLARE: _declaration(rules, turn), PASS: next_turn})
    no_choice = Point(rules, turn, DRAWN, place, {PASS: next_turn})
    card = Card(place, _outcomes(stock), choice, choice if rules.wager else no_choice)
    return Point(
        rules, turn, TO_DRAW, place, {DRAW: Point(rules, turn, TO_DRAW, CHANCE, card=card)}
    )


def _declaration(rules: Rules, turn: int) -> Point:
    """It ends the deal. With a wager, each other player first calls or folds, clockwise."""
    players, stage = rules.num_players, ANSWERING if rules.wager else DRAWN
    declarer = turn % players
    point = Point(rules, turn, stage, None, declarer=declarer)
    for seats_on in reversed(range(1, players)) if rules.wager else ():
        answerer = (declarer + seats_on) % players
        point = Point(rules, turn, stage, answerer, {DECLARE: point, PASS: point}, declarer)
    return point


@cache
def _outcomes(cards_left: int) -> Outcomes:
    counts = range(1, SUITS + 1)
    return [[None, *((rank, count / cards_left) for count in counts)] for rank in range(RANKS)]
