"""One deal as an immutable value. With `course` and `rules.payoffs`, this is the plain rules."""

from collections.abc import Sequence
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from smackdown_env.actions import DECLARE, DRAW, PASS, Action, as_action
from smackdown_env.cards import (
    RANK_NAMES,
    RANKS,
    SUITS,
    Cards,
    check_one_deck,
    format_cards,
    parse_cards,
)
from smackdown_env.combinations import Combination
from smackdown_env.course import CHANCE, Point, course_of
from smackdown_env.errors import SmackdownError, shown, whole_number
from smackdown_env.hands import CARD, WHOLE_DECK, Hand, cards_of, counts_of, strength_of
from smackdown_env.observation import ANSWERING, Observations, observe_hand
from smackdown_env.rules import HAND_SIZE, Rules, find_winner, payoffs, resolve_rules

_COMBINATIONS = tuple(Combination)
_AS_BYTE = [bytes([move]) for move in range(RANKS)]
_DRAWING = [bytes([DRAW, rank]) for rank in range(RANKS)]
_new = object.__new__


class Showdown(NamedTuple):
    """How a deal ended."""

    declarer: int | None
    winner: int | None
    combination: Combination
    """The highest that was shown."""
    folded: list[bool]
    shown: list[bool]
    payoffs: list[float]


class State:
    """One deal, from before the first card to the showdown. Players are numbered by place.

    It holds every hand, but no card that is still to come. Chance deals four cards to each place
    in turn, and one more after each `DRAW`. Any field of `Rules` may follow as a keyword.
    """

    __slots__ = ("_hands", "_history", "_point", "_stock")

    def __init__(self, rules: Rules | str = "classic", **house_rules: Any) -> None:
        if house_rules or not isinstance(rules, Rules):
            rules = resolve_rules(rules, **house_rules)
        self._point: Point = course_of(rules)[0]
        # States share these two lists, so they are copied and never changed.
        self._hands: list[Hand] = [0] * rules.num_players
        self._stock: list[int] | None = [SUITS] * RANKS  # or None, if not yet counted
        self._history = b""

    # Play

    @property
    def current_player(self) -> int | None:
        """A place, `CHANCE`, or None at the end."""
        return self._point.mover

    def legal_actions(self) -> list[Action]:
        """What the current player may do, in order. It is empty if no player is to act."""
        return [*self._point.after]

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each rank that can come next, with its probability. It is empty unless chance moves."""
        card = self._point.card
        if card is None:
            return []
        return [*filter(None, map(getitem, card.outcomes, self._stock or self._counted_stock()))]

    def _counted_stock(self) -> list[int]:
        return counts_of(WHOLE_DECK - sum(self._hands))

    def apply(self, move: int) -> "State":
        """The state after an action, or after a rank from 0 to 12 where chance moves."""
        state, card = _new(State), self._point.card
        if card is None:
            if type(move) is not Action:
                move = as_action(move)
            try:
                state._point = self._point.after[move]
            except KeyError:
                raise self._illegal(move) from None
            state._hands, state._stock = self._hands, self._stock
        else:
            if type(move) is not int or not 0 <= move < RANKS:
                move = whole_number("where chance moves, the rank", move, 0, RANKS - 1)
            state._stock = stock = self._stock.copy() if self._stock else self._counted_stock()
            if not stock[move]:
                raise SmackdownError(f"there is no {RANK_NAMES[move]} left to deal")
            state._hands = hands = self._hands.copy()
            hands[card.place] = hand = hands[card.place] + CARD[move]
            stock[move] -= 1
            matters = card.with_nothing is not card.with_combination
            state._point = (
                card.with_combination if matters and strength_of(hand) else card.with_nothing
            )
        state._history = self._history + _AS_BYTE[move]
        return state

    def _illegal(self, action: Action) -> SmackdownError:
        if self.is_terminal:
            return SmackdownError("the deal is over, so no move is left")
        legal = " or ".join(each.name for each in self.legal_actions())
        return SmackdownError(
            f"place {self.current_player} may not {action.name} now, only {legal}"
        )

    @property
    def is_terminal(self) -> bool:
        return self._point.mover is None

    @property
    def showdown(self) -> Showdown | None:
        """How the deal ended, by place. None until it has."""
        point = self._point
        if point.mover is not None:
            return None
        strengths = list(map(strength_of, self._hands))
        folded, showing = [False] * len(strengths), [True] * len(strengths)
        if point.stage == ANSWERING:
            for place, answer in self.answers.items():
                if answer == PASS:
                    folded[place], showing[place], strengths[place] = True, False, -1
        winner, best = find_winner(strengths), _COMBINATIONS[max(strengths)]
        if showing.count(True) == 1:  # nobody called
            showing, best = [False] * len(strengths), Combination.NONE
        paid = payoffs(point.rules, winner, point.declarer, folded)
        return Showdown(point.declarer, winner, best, folded, showing, paid)

    @property
    def returns(self) -> list[float]:
        """Each place's payoff: zeros until the end, and after a void deal."""
        showdown = self.showdown
        return showdown.payoffs if showdown else [0.0] * len(self._hands)

    # What there is to know

    @property
    def rules(self) -> Rules:
        return self._point.rules

    @property
    def history(self) -> tuple[int, ...]:
        """Every move so far, hidden ones too. Applying them to a new state gives this one."""
        return tuple(self._history)

    @property
    def turn(self) -> int:
        """Counted from 0, over all places."""
        return self._point.turn

    @property
    def declarer(self) -> int | None:
        return self._point.declarer

    @property
    def answers(self) -> dict[int, Action]:
        """By place, the calls and folds so far. Players learn them only when the deal ends."""
        players, turn = len(self._hands), self.turn
        given = self._history[HAND_SIZE * players + 3 * (turn + 1) :]  # a turn is three moves
        return {(turn + at) % players: as_action(it) for at, it in enumerate(given, start=1)}

    def hand(self, place: int) -> list[int]:
        """The ranks that `place` holds, lowest first."""
        return cards_of(self._hands[self._checked(place)])

    def observation(self, place: int) -> Observations:
        """What `place` sees, as the environments give it."""
        if type(place) is not int or not 0 <= place < len(self._hands):
            place = self._checked(place)
        return observe_hand(self._point.facts[place], self._hands[place])

    def _checked(self, place: int) -> int:
        return whole_number("place", place, 0, len(self._hands) - 1)

    # Other ways to come by a state

    @staticmethod
    def from_hands(rules: Rules | str, hands: Sequence[Cards], **house_rules: Any) -> "State":
        """The position in which each place holds these typed cards, and all have passed so far.

        A hand's first four cards were dealt, and the others drawn in order. Whoever drew last is
        to declare or pass. If all hold four, place 0 is to draw.
        """
        rules = resolve_rules(rules, **house_rules)
        players = rules.num_players
        if isinstance(hands, str) or not isinstance(hands, Sequence) or len(hands) != players:
            raise SmackdownError(
                f"hands must be a list of {players}, one a place, not {shown(hands)}"
            )
        held = [parse_cards(hand) for hand in hands]
        check_one_deck(rank for hand in held for rank in hand)
        sizes = [len(hand) for hand in held]
        draws = max(0, sum(sizes) - HAND_SIZE * players)
        if sizes != [HAND_SIZE + len(range(at, draws, players)) for at in range(players)]:
            raise SmackdownError(
                f"hands of {sizes} cards cannot occur: each place is dealt {HAND_SIZE}, "
                "and then they draw one each in turn, from place 0"
            )
        if draws > rules.turns:
            raise SmackdownError(f"these hands take {draws} turns, but a deal has {rules.turns}")
        state = new_deal(rules, [rank for hand in held for rank in hand[:HAND_SIZE]])
        for turn in range(draws):
            state = state.apply(PASS) if turn else state
            state = state.apply(DRAW).apply(held[turn % players][HAND_SIZE + turn // players])
        return state

    def resample(self, place: int, rng: np.random.Generator) -> "State":
        """A state that looks the same to `place`, with the cards that it cannot see dealt afresh.

        They are dealt evenly, whatever the others' passes suggest. Answers that are still secret
        are tossed for.
        """
        place, showdown = self._checked(place), self.showdown
        moves, players = list(self._history), len(self._hands)
        dealt = HAND_SIZE * players
        holders = {at: at // HAND_SIZE for at in range(dealt)}
        holders |= {dealt + 3 * turn + 1: turn % players for turn in range(self.turn + 1)}
        seen = {place} | {at for at in range(players) if showdown and showdown.shown[at]}
        unseen = WHOLE_DECK - sum(self._hands[at] for at in seen)
        cards = iter(rng.permutation(cards_of(unseen)).tolist())
        for at, holder in holders.items():
            if at < len(moves) and holder not in seen:
                moves[at] = next(cards)
        for at, answerer in enumerate(self.answers, start=len(moves) - len(self.answers)):
            if answerer != place and not showdown:
                moves[at] = DECLARE if rng.random() < 0.5 else PASS
        return replayed(self.rules, moves)

    # A state is a value

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return self._history == other._history and self.rules == other.rules

    def __hash__(self) -> int:
        return hash(self._history)

    def __reduce__(self) -> tuple[Any, ...]:
        return replayed, (self.rules, self.history)

    def __deepcopy__(self, memo: object) -> "State":
        return self

    def __repr__(self) -> str:
        hands = (format_cards(cards_of(hand)) for hand in self._hands)
        to_act = {None: "over", CHANCE: "chance to move"}.get(self.current_player)
        return f"<State {' / '.join(hands)}, {to_act or f'place {self.current_player} to act'}>"


# Quicker ways for the plain engine, which has a real deck and so needs no checks and no chances


def new_deal(rules: Rules, cards: list[int]) -> State:
    """The state after these cards are dealt, four to each place."""
    state, dealt = _new(State), map(CARD.__getitem__, cards)
    state._hands = [a + next(dealt) + next(dealt) + next(dealt) for a in dealt]
    state._point, state._history, state._stock = course_of(rules)[1], bytes(cards), None
    return state


def after_drawing(before: State, stock: list[int], until_choice: bool) -> State:
    """The state after a draw from the top of `stock`.

    With `until_choice`, forced passes and their draws follow, up to the deal's last pass.
    """
    point, hands, history = before._point, before._hands.copy(), before._history
    while True:
        card, rank = point.after[DRAW].card, stock.pop(0)
        assert card is not None
        hands[card.place] = hand = hands[card.place] + CARD[rank]
        point = card.with_combination if strength_of(hand) else card.with_nothing
        history += _DRAWING[rank]
        if not until_choice or DECLARE in point.after or point.after[PASS].mover is None:
            break
        point, history = point.after[PASS], history + _AS_BYTE[PASS]
    state = _new(State)
    state._point, state._hands, state._history, state._stock = point, hands, history, None
    return state


def replayed(rules: Rules, moves: Sequence[int]) -> State:
    """The state after `moves`. Pickled states name this function, so it must stay here."""
    state = State(rules)
    for move in moves:
        state = state.apply(move)
    return state
