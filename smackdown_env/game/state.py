"""One deal as immutable values: a `State` has every hand, and a `View` what one player has seen.

The rules themselves are in `deal`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.actions import Action, as_action
from smackdown_env.game.cards import (
    RANK_NAMES,
    RANKS,
    Cards,
    Rank,
    count_ranks,
    format_cards,
    list_cards,
)
from smackdown_env.game.deal import CHANCE, Deal, Showdown, legal_actions
from smackdown_env.game.histories import as_seen, filled_in, history_of_hands, whose_moves
from smackdown_env.game.information import InformationState
from smackdown_env.game.observation import Observations, observe_hand
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.game.words import position_in_words, series_in_words


class State:
    """One deal, from before the first card to the showdown. Players are numbered by place.

    It holds every hand, but no card that is still to come. Chance deals each place its cards
    in turn, and one more after each `DRAW`. Any field of `Rules` may follow as a keyword.
    """

    def __init__(self, rules: "Rules | str | Deal" = "classic", **house_rules: Any) -> None:
        """Given a `Deal`, it keeps a copy of it."""
        if isinstance(rules, Deal):
            self._deal = rules.copy()
        else:
            self._deal = Deal(resolve_rules(rules, **house_rules))

    @property
    def current_player(self) -> int | None:
        """A place, `CHANCE`, or None at the end."""
        return self._deal.mover

    def legal_actions(self) -> list[Action]:
        """What the current player may do, in order. It is empty if no player is to act."""
        return self._deal.legal_actions()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each rank that can come next, with its probability. It is empty unless chance moves."""
        return self._deal.chance_outcomes()

    def apply(self, move: int) -> "State":
        """The state after an action, or after a rank from 0 to 12 where chance moves."""
        deal = self._deal
        if deal.mover == CHANCE:
            move = whole_number("where chance moves, the rank", move, 0, RANKS - 1)
            if not deal.stock[move]:
                raise SmackdownError(f"there is no {RANK_NAMES[move]} left to deal")
        elif deal.mover is None:
            raise SmackdownError("the deal is over, so no move is left")
        elif (move := as_action(move)) not in deal.legal_actions():
            legal = " or ".join(action.name for action in deal.legal_actions())
            raise SmackdownError(f"place {deal.mover} may not {move.name} now, only {legal}")
        after = State(deal)
        after._deal.play(move)
        return after

    @property
    def is_terminal(self) -> bool:
        return self._deal.mover is None

    @property
    def showdown(self) -> Showdown | None:
        """How the deal ended, by place. None until it has."""
        return self._deal.showdown()

    @property
    def returns(self) -> list[float]:
        """Each place's payoff: zeros until the end, and after a void deal."""
        showdown = self.showdown
        return showdown.payoffs if showdown else [0.0] * self.rules.num_players

    @property
    def rules(self) -> Rules:
        return self._deal.rules

    @property
    def history(self) -> tuple[int, ...]:
        """Every move so far, hidden ones too. Applying them to a new state gives this one."""
        return tuple(self._deal.history)

    @property
    def turn(self) -> int:
        """Counted from 0, over all places."""
        return self._deal.turn

    @property
    def declarer(self) -> int | None:
        return self._deal.declarer

    @property
    def answers(self) -> dict[int, Action]:
        """By place, the calls and folds so far. Players learn them only when the deal ends."""
        return self._deal.answers.copy()

    def hand(self, place: int) -> list[int]:
        """The ranks that `place` holds, lowest first."""
        return list_cards(self._deal.hands[self._checked(place)])

    def observation(self, place: int) -> Observations:
        """What `place` sees, as the environments give it."""
        return self._deal.observation(self._checked(place))

    def _checked(self, place: int) -> int:
        return whole_number("place", place, 0, self.rules.num_players - 1)

    @staticmethod
    def from_hands(rules: Rules | str, hands: Sequence[Cards], **house_rules: Any) -> "State":
        """The position in which each place holds these typed cards, and all have passed so far.

        A hand's first cards were dealt, and the others drawn in order. Whoever drew last is to
        declare or pass. If nobody has drawn, place 0 is to draw.
        """
        rules = resolve_rules(rules, **house_rules)
        return replayed(rules, history_of_hands(rules, hands))

    def resample(self, place: int, rng: np.random.Generator) -> "State":
        """A state that looks the same to `place`, with the cards that it cannot see dealt afresh.

        They are dealt evenly, whatever the others' passes suggest. Answers that are still secret
        are tossed for.
        """
        shown = self.showdown.shown if self.showdown else None
        seen = as_seen(self.rules, self.history, self._checked(place), shown)
        return replayed(self.rules, filled_in(self.rules, seen, rng))

    def view(self, place: int) -> "View":
        """All that `place` has seen of this deal, and nothing else."""
        return view_of(self._deal, self._checked(place))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return self.history == other.history and self.rules == other.rules

    def __hash__(self) -> int:
        return hash(self.history)

    def __reduce__(self) -> tuple[Any, ...]:
        return replayed, (self.rules, self.history)

    def __deepcopy__(self, memo: object) -> "State":
        return self

    def __repr__(self) -> str:
        hands = " / ".join(format_cards(list_cards(hand)) for hand in self._deal.hands)
        to_act = {None: "over", CHANCE: "chance to move"}.get(self.current_player)
        return f"<State {hands}, {to_act or f'place {self.current_player} to act'}>"


def replayed(rules: Rules, moves: Iterable[int]) -> State:
    """The state after these legal moves. Pickled states name this function."""
    state = State(rules)
    for move in moves:
        state._deal.play(move)
    return state


@dataclass(frozen=True)
class View(InformationState):
    """What one player knows: an immutable value with nothing in it that the player cannot see.

    Attributes:
        hand: the player's ranks, lowest first.
        turn, stage, mover, declarer: as in `Deal`. Every player knows them.
        moves: the history, with a negative number for each card or answer that is hidden.
        shown: once the deal is over, each other place that showed, with its ranks.
        payoff: the player's, once the deal is over.
        memory: in a series, the entries that it adds to the observation.
        past: the earlier deals of the episode, as this player saw them: a series', or void ones.
        series: how many deals the series has, if this is one.
    """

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

    def sample(self, rng: np.random.Generator) -> State:
        """A state that fits the view, with the unseen cards dealt afresh, and evenly."""
        return replayed(self.rules, filled_in(self.rules, self.moves, rng))

    def text(self, name_combination: bool = True) -> str:
        """The position in words. In a series, a short account of the `past` comes first."""
        now = position_in_words(self, name_combination)
        return f"{series_in_words(self.past, self.series)}\n{now}" if self.memory else now

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A stored view may hold its cards as plain numbers."""
        shown = tuple((place, tuple(map(Rank, hand))) for place, hand in state["shown"])
        vars(self).update(state, hand=tuple(map(Rank, state["hand"])), shown=shown)


def view_of(
    deal: Deal,
    place: int,
    past: tuple[View, ...] = (),
    memory: tuple[float, ...] = (),
    series: int | None = None,
) -> View:
    showdown = deal.showdown()
    moves = as_seen(deal.rules, deal.history, place, showdown.shown if showdown else None)
    shown = {}
    if showdown:
        holders, _ = whose_moves(deal.rules, moves)
        for other in range(deal.rules.num_players):
            if showdown.shown[other] and other != place:
                # Its cards were shown, but not the order in which they came.
                shown[other] = tuple(list_cards(deal.hands[other]))
                its = [at for at, holder in holders.items() if holder == other]
                for at, rank in zip(its, shown[other], strict=True):
                    moves[at] = rank
    return View(
        rules=deal.rules,
        place=place,
        hand=tuple(list_cards(deal.hands[place])),
        turn=deal.turn,
        stage=deal.stage,
        mover=deal.mover,
        declarer=deal.declarer,
        moves=tuple(moves),
        shown=tuple(shown.items()),
        payoff=showdown.payoffs[place] if showdown else None,
        memory=memory,
        past=past,
        series=series,
    )
