"""The plain engine: a state, a shuffled deck and the redeal rule, with players in their seats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.actions import DRAW, PASS, Action, mask_of
from smackdown_env.cards import RANKS, count_ranks
from smackdown_env.observation import Masks, Observations
from smackdown_env.rules import HAND_SIZE, Rules
from smackdown_env.shuffles import ChosenDeal, Deal, shuffled_deal
from smackdown_env.state import Showdown, State, after_drawing, new_deal


class Game:
    """One episode: a deal, and under `redeal` the fresh deals that follow void ones.

    Attributes:
        state: the current deal, in which players are numbered by place.
        mover: the player who is to act, or who ended the game.
        legal: what that player may do.
        finished: the dealer and the last state of each deal that has ended.
        showdown: how the game ended, by player.
    """

    def __init__(
        self, rules: Rules, rng: np.random.Generator, chosen: ChosenDeal | None = None
    ) -> None:
        self.rules = rules
        self.finished: list[tuple[int, State]] = []
        self.showdown: Showdown | None = None
        self._rng, self._players = rng, rules.num_players
        self._deal(chosen.complete(rng) if chosen else shuffled_deal(rules.num_players, rng))
        for action in chosen.actions if chosen else ():
            self.play(action)

    def _deal(self, deal: Deal) -> None:
        self.dealer = deal.dealer
        self.mover = self._first = (deal.dealer + 1) % self._players
        deck, first, dealt = deal.deck, HAND_SIZE * self.mover, HAND_SIZE * self._players
        self.state = new_deal(self.rules, deck[first:dealt] + deck[:first])
        self.stock, self.legal = deck[dealt:], [DRAW]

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
        return self.state.observation((player - self._first) % self._players)

    def view(self, player: int) -> dict[str, Any]:
        """`observe` and `mask` in one call, as PettingZoo asks for them."""
        return {
            "observation": self.state.observation((player - self._first) % self._players),
            "action_mask": mask_of(self.legal if player == self.mover else []),
        }

    def question(self) -> tuple[Observations, Masks]:
        """What the mover's policy is asked: a batch of one."""
        return self.observe(self.mover)[None], self.mask(self.mover)[None]

    def play(self, action: Action, hurry: bool = False) -> None:
        """Make the mover's move. One that is not allowed becomes a draw, or else a pass.

        With `hurry`, a draw goes on through the forced moves that follow it.
        """
        if self.legal[0] is DRAW:
            state = after_drawing(self.state, self.stock, hurry)
        else:
            state = self.state.apply(action if action in self.legal else PASS)
        self.state, self.legal = state, state.legal_actions()
        if (place := state.current_player) is not None:
            self.mover = (self._first + place) % self._players
            return
        self.finished.append((self.dealer, state))
        showdown = state.showdown
        assert showdown is not None
        if self._calls_for_redeal(showdown):
            self._deal(shuffled_deal(self.rules.num_players, self._rng))
        else:
            self.showdown = self._by_player(showdown)

    def _calls_for_redeal(self, showdown: Showdown) -> bool:
        return showdown.winner is None and self.rules.on_tie == "redeal"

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
            if stay_open and self.legal == [PASS]:
                ending = self.state.apply(PASS).showdown
                if ending and not self._calls_for_redeal(ending):
                    return
            self.play(PASS, True)

    def shown_hands(self, since: int) -> NDArray[np.int8]:
        """Rank counts as `[deal, player, rank]`, from the deal `since` on. A hidden hand is 0s."""
        deals, players = self.finished[since:], self.rules.num_players
        counts = np.zeros((len(deals), players, RANKS), dtype=np.int8)
        for hands, (dealer, state) in zip(counts, deals, strict=True):
            assert state.showdown is not None
            for place in np.flatnonzero(state.showdown.shown).tolist():
                hands[(dealer + 1 + place) % players] = count_ranks(state.hand(place))
        return counts
