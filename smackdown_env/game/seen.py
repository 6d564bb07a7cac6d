"""What one player has seen of one deal, as data."""

from dataclasses import dataclass, field

import numpy as np

from smackdown_env.game.actions import Action
from smackdown_env.game.cards import count_ranks, list_cards
from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.deal import legal_actions
from smackdown_env.game.observation import (
    ANSWERING,
    DRAWN,
    Observations,
    is_answering,
    observe_hand,
    read_part,
    turns_in,
)
from smackdown_env.game.rules import Rules


@dataclass(frozen=True)
class Seen:
    """The facts of a `View`.

    Attributes:
        hand: the player's ranks, lowest first.
        turn, stage, mover, declarer: as in `Deal`. Every player knows them.
        moves: the history, with a negative number for each card or answer that is hidden.
        shown: once the deal is over, each other place that showed, with its ranks.
        payoff: the player's, once the deal is over.
        memory: in a series, the entries that it adds to the observation.
    """

    rules: Rules
    place: int
    hand: tuple[int, ...]
    turn: int
    stage: int
    mover: int | None
    declarer: int | None
    moves: tuple[int, ...] = field(repr=False)
    shown: tuple[tuple[int, tuple[int, ...]], ...] = field(repr=False)
    payoff: float | None = field(repr=False)
    memory: tuple[float, ...] = field(repr=False)

    @property
    def combination(self) -> AnyCombination:
        return self.rules.deck.strongest(count_ranks(self.hand))

    @property
    def answering(self) -> bool:
        """Whether another player has made a wager, so that `DECLARE` calls and `PASS` folds."""
        return self.stage == ANSWERING and self.declarer != self.place

    @property
    def observation(self) -> Observations:
        """As the environments give it."""
        plain = observe_hand(self.rules, self.turn, self.stage, self.place, count_ranks(self.hand))
        return np.concatenate([plain, self.memory], dtype=np.float32) if self.memory else plain

    def legal_actions(self) -> list[Action]:
        """In order. It is empty unless this player is to act."""
        if self.mover != self.place:
            return []
        return legal_actions(self.rules, self.stage, count_ranks(self.hand))


def seen_at(rules: Rules, observations: Observations) -> list[Seen]:
    """The facts of these real choices. An observation does not keep the `moves`."""
    deck, found = rules.deck, []
    counts, places = (read_part(deck, observations, it).tolist() for it in ("ranks", "place"))
    turns, answering = turns_in(deck, observations), is_answering(deck, observations)
    for hand, (place,), turn, answers in zip(
        counts, places, turns.tolist(), answering, strict=True
    ):
        found.append(
            Seen(
                rules=rules,
                place=place,
                hand=tuple(list_cards(hand)),
                turn=turn,
                stage=ANSWERING if answers else DRAWN,
                mover=place,
                declarer=turn % rules.num_players if answers else None,
                moves=(),
                shown=(),
                payoff=None,
                memory=(),
            )
        )
    return found
