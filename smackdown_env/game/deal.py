"""The rules of play: whose turn it is, what is legal, what a move does, and who is paid.

It is docs/games.md's rules in Python. The combinations are in `deck`, and the money in `rules`.
"""

from typing import NamedTuple

from smackdown_env.game.actions import DECLARE, DRAW, PASS, Action
from smackdown_env.game.cards import RANKS
from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.observation import ANSWERING, DRAWN, TO_DRAW, Observations, observe_hand
from smackdown_env.game.rules import Rules, find_winner, payoffs

CHANCE = -1
"""Who is to move while a card is being dealt or drawn."""


class Showdown(NamedTuple):
    """How a deal ended. `combination` is the highest that was shown."""

    declarer: int | None
    winner: int | None
    combination: AnyCombination
    folded: list[bool]
    shown: list[bool]
    payoffs: list[float]


def legal_actions(rules: Rules, stage: int, hand: list[int]) -> list[Action]:
    """You draw. Then you pass, or declare if you hold a combination or may make a wager."""
    if stage == TO_DRAW:
        return [DRAW]
    return [DECLARE, PASS] if rules.deck.strongest(hand) >= rules.weakest_to_declare else [PASS]


class Deal:
    """One deal, which changes as it is played. Players are numbered by place.

    A move is a player's action or, where chance moves, the rank of a card. Moves are trusted to be
    legal: `State` is this with checks, as a value.

    Attributes:
        hands, stock: how many cards of each rank each place holds, and how many are left.
        turn: counted from 0, over all places.
        stage: how far that turn has come: `TO_DRAW`, `DRAWN`, or after a wager `ANSWERING`.
        mover: a place, `CHANCE`, or None at the end.
        answers: by place, the calls and folds so far.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.hands = [[0] * RANKS for _ in range(rules.num_players)]
        self.stock = list(rules.deck.counts)
        self.turn, self.stage = 0, TO_DRAW
        self.mover: int | None = CHANCE
        self.declarer: int | None = None
        self.answers: dict[int, Action] = {}
        self.history: list[int] = []

    def legal_actions(self) -> list[Action]:
        if self.mover is None or self.mover == CHANCE:
            return []
        return legal_actions(self.rules, self.stage, self.hands[self.mover])

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if self.mover != CHANCE:
            return []
        cards = sum(self.stock)
        return [(rank, count / cards) for rank, count in enumerate(self.stock) if count]

    def play(self, move: int) -> None:
        if self.mover == CHANCE:
            self._give_card(move)
        elif self.stage == TO_DRAW:
            self.mover = CHANCE  # the player draws, and chance picks the card
        elif self.stage == ANSWERING:
            self._answer(Action(move))
        elif move == DECLARE:
            self._declare()
        else:
            self._pass()
        self.history.append(int(move))

    def _give_card(self, rank: int) -> None:
        """Each place is dealt its cards in turn. Every later card is a draw."""
        dealt, to_deal = len(self.history), self.rules.dealt
        if dealt < to_deal:
            place = dealt // self.rules.deck.hand_size
            self.mover = CHANCE if dealt + 1 < to_deal else 0
        else:
            place = self.mover = self.turn % self.rules.num_players
            self.stage = DRAWN
        self.hands[place][rank] += 1
        self.stock[rank] -= 1

    def _pass(self) -> None:
        """The turn goes to the left. After the last one, all show."""
        if self.turn + 1 < self.rules.turns:
            self.turn, self.stage = self.turn + 1, TO_DRAW
            self.mover = self.turn % self.rules.num_players
        else:
            self.mover = None

    def _declare(self) -> None:
        """All show. With a wager, each other player first calls or folds, clockwise."""
        self.declarer, self.mover = self.mover, None
        if self.rules.wager:
            self.stage, self.mover = ANSWERING, (self.turn + 1) % self.rules.num_players

    def _answer(self, action: Action) -> None:
        assert self.mover is not None
        self.answers[self.mover] = action
        following = (self.mover + 1) % self.rules.num_players
        self.mover = None if following == self.declarer else following

    def showdown(self) -> Showdown | None:
        """Who is paid, by place. None until the deal is over."""
        if self.mover is not None:
            return None
        folded = [self.answers.get(place) == PASS for place in range(len(self.hands))]
        called = folded.count(False) > 1
        shown = [called and not out for out in folded]  # if nobody calls, nobody shows
        deck = self.rules.deck
        held = {at: deck.strongest(hand) for at, hand in enumerate(self.hands) if not folded[at]}
        winner = find_winner(held)
        best = max(held.values()) if called else deck.ladder[0]
        paid = payoffs(self.rules, winner, self.declarer, folded)
        return Showdown(self.declarer, winner, best, folded, shown, paid)

    def observation(self, place: int) -> Observations:
        return observe_hand(self.rules, self.turn, self.stage, place, self.hands[place])

    def copy(self) -> "Deal":
        twin = Deal(self.rules)
        twin.hands, twin.stock = [hand.copy() for hand in self.hands], self.stock.copy()
        twin.turn, twin.stage, twin.mover = self.turn, self.stage, self.mover
        twin.declarer, twin.answers = self.declarer, self.answers.copy()
        twin.history = self.history.copy()
        return twin
