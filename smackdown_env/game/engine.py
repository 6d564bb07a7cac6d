"""The plain engine: a deal, a shuffled deck and the redeal rule, with players in their seats."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.actions import DRAW, PASS, Action, mask_of
from smackdown_env.game.cards import RANKS
from smackdown_env.game.deal import CHANCE, Deal, Showdown
from smackdown_env.game.observation import Masks, Observations
from smackdown_env.game.rules import Rules
from smackdown_env.game.shuffles import ChosenDeal, Shuffle, shuffled_deal
from smackdown_env.game.state import State, View, view_of

Chooser = Callable[["Game"], Action]
"""What makes one player's choices."""


class Game:
    """One episode: a deal, and under `redeal` the fresh deals that follow void ones.

    Attributes:
        deal: the current deal, in which players are numbered by place.
        mover: the player who is to act, or who ended the game.
        legal: what that player may do.
        finished: the dealer and the deal, for each that has ended.
        showdown: how the game ended, by player.
    """

    def __init__(
        self, rules: Rules, rng: np.random.Generator, chosen: ChosenDeal | Shuffle | None = None
    ) -> None:
        self.rules = rules
        self.finished: list[tuple[int, Deal]] = []
        self.showdown: Showdown | None = None
        self._rng, self._players = rng, rules.num_players
        if isinstance(chosen, ChosenDeal):
            self._start(chosen.complete(rng))
            for action in chosen.actions:
                self.play(action)
        else:
            self._start(chosen or shuffled_deal(rules, rng))

    def _start(self, shuffle: Shuffle) -> None:
        (self.dealer, cards), self.showdown = shuffle, None
        self.mover = self._first = (self.dealer + 1) % self._players
        first, dealt = self.rules.deck.hand_size * self.mover, self.rules.dealt
        self.deal, self.stock, self.legal = Deal(self.rules), cards[dealt:], [DRAW]
        for rank in cards[first:dealt] + cards[:first]:
            self.deal.play(rank)

    @property
    def state(self) -> State:
        return State(self.deal)

    def player_in(self, place: int) -> int:
        return (self._first + place) % self._players

    def place_of(self, player: int) -> int:
        return (player - self._first) % self._players

    @property
    def has_choice(self) -> bool:
        return len(self.legal) > 1

    def mask(self, player: int) -> Masks:
        return mask_of(self.legal if player == self.mover else [])

    def observe(self, player: int) -> Observations:
        return self.deal.observation(self.place_of(player))

    def memory_of(self, player: int) -> Observations | None:
        return None

    def view(self, player: int) -> View:
        void = tuple(
            view_of(deal, (player - dealer - 1) % self._players)
            for dealer, deal in self.finished
            if deal is not self.deal
        )
        return view_of(self.deal, self.place_of(player), void)

    def play_until_asked(self, seats: Sequence[Chooser | None], forced_too: bool = False) -> bool:
        """Play on to the showdown, or until a player whose seat is None is to choose: then True.

        With `forced_too`, it stops at that player's forced moves as well.
        """
        while not self.showdown:
            seat = seats[self.mover]
            if seat is None and (self.has_choice or forced_too):
                return True
            self.play(seat(self) if seat and self.has_choice else self.legal[0])
        return False

    def views(self, seats: Sequence[Chooser | None]) -> Iterator[View]:
        """Each choice of the episode that no seat makes. `play` it, and then take the next."""
        while True:
            if self.play_until_asked(seats):
                yield self.view(self.mover)
            elif not self.go_on():
                return

    def play(self, action: Action) -> None:
        """Make the mover's move. One that is not allowed becomes a draw, or else a pass."""
        deal = self.deal
        deal.play(action if action in self.legal else self.legal[-1])
        if deal.mover == CHANCE:
            deal.play(self.stock.pop(0))
        self.legal = deal.legal_actions()
        if deal.mover is not None:
            self.mover = (self._first + deal.mover) % self._players
        elif showdown := deal.showdown():
            self.finished.append((self.dealer, deal))
            if self._calls_for_redeal(showdown):
                self._start(shuffled_deal(self.rules, self._rng))
            else:
                self.showdown = self._by_player(showdown)

    def _calls_for_redeal(self, showdown: Showdown) -> bool:
        return showdown.winner is None and self.rules.on_tie == "redeal"

    def go_on(self) -> bool:
        """After a showdown, start the episode's next deal, if it has one."""
        return False

    def deal_again(self) -> None:
        """After a showdown, shuffle for another episode at the same table."""
        self.finished = []
        self._start(shuffled_deal(self.rules, self._rng))

    def _by_player(self, showdown: Showdown) -> Showdown:
        declarer, winner, combination, folded, shown, payoffs = showdown
        at = self.place_of(0)
        if at == 0:
            return showdown
        return Showdown(
            None if declarer is None else self.player_in(declarer),
            None if winner is None else self.player_in(winner),
            combination,
            folded[at:] + folded[:at],
            shown[at:] + shown[:at],
            payoffs[at:] + payoffs[:at],
        )

    def skip_forced(self, *, stay_open: bool = False) -> None:
        """Make moves until there is a choice. `stay_open` leaves one that would end the game."""
        while len(self.legal) == 1:
            if self.legal[0] is PASS and self.deal.turn + 1 < self.rules.turns:
                self.deal.play(PASS)
                self.legal = [DRAW]
            elif self.legal[0] is PASS and stay_open and self._last_pass_ends_it():
                return
            self.play(self.legal[0])

    def _last_pass_ends_it(self) -> bool:
        ending = self.state.apply(PASS).showdown
        return ending is not None and not self._calls_for_redeal(ending)

    def shown_hands(self, since: int) -> NDArray[np.int8]:
        """Rank counts as `[deal, player, rank]`, from the deal `since` on. A hidden hand is 0s."""
        deals, players = self.finished[since:], self.rules.num_players
        counts = np.zeros((len(deals), players, RANKS), dtype=np.int8)
        for hands, (dealer, deal) in zip(counts, deals, strict=True):
            showdown = deal.showdown()
            if showdown:
                for place in np.flatnonzero(showdown.shown):
                    hands[(dealer + 1 + place) % players] = deal.hands[place]
        return counts
