"""The plain engine: one game, written to read like the rules."""

from typing import NamedTuple

import numpy as np

from smackdown_env.actions import LEGAL, MASKS, MAY_DECLARE, MUST_DRAW, MUST_PASS, WAITING, Action
from smackdown_env.cards import count_ranks
from smackdown_env.combinations import Combination, strongest
from smackdown_env.deal import ChosenDeal, Deal, shuffled_deal
from smackdown_env.observation import Masks, Observations, observe_hand, public_facts
from smackdown_env.rules import HAND_SIZE, Rules, find_winner, payoffs

_MASKS: list[Masks] = list(MASKS)  # a list is quicker to index


class Showdown(NamedTuple):
    declarer: int | None
    winner: int | None
    combination: Combination
    """The highest that was shown."""
    payoffs: list[float]


class Game:
    """One episode: a deal, and under `redeal` the fresh deals that follow void ones."""

    def __init__(
        self, rules: Rules, rng: np.random.Generator, chosen: ChosenDeal | None = None
    ) -> None:
        self.rules = rules
        self.deals = 0
        self.showdown: Showdown | None = None
        self._rng = rng
        self._facts = public_facts(rules)
        self._last_turn = len(self._facts) - 1
        self._deal(chosen.complete(rng) if chosen else shuffled_deal(rules.num_players, rng))

    def _deal(self, deal: Deal) -> None:
        dealt = HAND_SIZE * self.rules.num_players
        self.deals += 1
        self.dealer = deal.dealer
        self.hands = [count_ranks(deal.deck[i : i + HAND_SIZE]) for i in range(0, dealt, HAND_SIZE)]
        self.combinations = [strongest(hand) for hand in self.hands]
        self.stock = deal.deck[dealt:]
        self.mover = self._left_of(self.dealer)
        self.turn = 0
        self.drawn = False

    def _left_of(self, player: int) -> int:
        return (player + 1) % self.rules.num_players

    def situation(self, player: int) -> int:
        if player != self.mover or self.showdown:
            return WAITING
        if not self.drawn:
            return MUST_DRAW
        return MAY_DECLARE if self.combinations[player] else MUST_PASS

    def allows(self, action: Action) -> bool:
        return action in LEGAL[self.situation(self.mover)]

    def mask(self, player: int) -> Masks:
        return _MASKS[self.situation(player)].copy()

    def observe(self, player: int) -> Observations:
        place = (player - self.dealer - 1) % self.rules.num_players
        facts = self._facts[self.turn, 1 if self.drawn else 0, place]
        return observe_hand(facts, self.hands[player], self.combinations[player])

    def question(self) -> tuple[Observations, Masks]:
        """What the mover's policy is asked: a batch of one."""
        return self.observe(self.mover)[None], self.mask(self.mover)[None]

    def play(self, action: Action) -> None:
        """Make the mover's move. One that is not allowed becomes a draw, or else a pass."""
        if not self.drawn:
            self._draw()
        elif action == Action.DECLARE and self.combinations[self.mover]:
            self._show(declarer=self.mover)
        elif self.turn == self._last_turn:
            self._show(declarer=None)
        else:
            self.turn += 1
            self.mover = self._left_of(self.mover)
            self.drawn = False

    def _draw(self) -> None:
        hand = self.hands[self.mover]
        hand[self.stock.pop(0)] += 1
        self.combinations[self.mover] = strongest(hand)
        self.drawn = True

    def _show(self, declarer: int | None) -> None:
        winner = find_winner(self.combinations)
        if winner is None and self._would_redeal():
            self._deal(shuffled_deal(self.rules.num_players, self._rng))
            return
        paid = payoffs(self.rules, winner, declarer)
        self.showdown = Showdown(declarer, winner, max(self.combinations), paid)

    def _would_redeal(self) -> bool:
        return self.rules.on_tie == "redeal" and find_winner(self.combinations) is None

    def skip_forced(self, *, stay_open: bool = False) -> None:
        """Make moves until there is a choice. `stay_open` leaves one that would end the game."""
        while self.situation(self.mover) in (MUST_DRAW, MUST_PASS):
            last_move = self.drawn and self.turn == self._last_turn
            if stay_open and last_move and not self._would_redeal():
                return
            self.play(Action.PASS)
