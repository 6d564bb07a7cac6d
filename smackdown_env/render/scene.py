"""What one viewer may see of a game, and that as plain text. Pictures are drawn from it too."""

from collections.abc import Sequence
from dataclasses import dataclass

from smackdown_env.errors import whole_number
from smackdown_env.game.actions import DECLARE, DRAW
from smackdown_env.game.cards import RANK_NAMES, count_ranks
from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.rules import in_the_pot
from smackdown_env.game.state import State

_CARDS_IN_A_LINE = 13


@dataclass(frozen=True)
class Card:
    name: str | None = None
    """None if it is face down."""
    winning: bool = False
    counts: bool = False
    """Whether it is one of the cards of its hand's combination."""


@dataclass(frozen=True)
class Seat:
    name: str
    cards: list[Card]
    holding: str
    note: str
    to_act: bool
    won: bool


@dataclass(frozen=True)
class Scene:
    seats: list[Seat]
    round: str
    stock: int
    pot: str
    status: str


def combination_name(combination: AnyCombination) -> str:
    has_a_name = combination.cards not in ("", combination.label)
    return f"{combination.label} ({combination.cards})" if has_a_name else combination.label


def look_at(
    state: State,
    viewer: int | None,
    names: Sequence[str] | None = None,
    dealer: int | None = None,
    deal: int = 1,
) -> Scene:
    """The table as the player `viewer` sees it, or as a spectator does if that is None.

    With no `dealer`, players are numbered by place. `deal` counts the deals of the episode.
    """
    rules, players = state.rules, state.rules.num_players
    first = 0 if dealer is None else dealer + 1
    names = names or [f"place {place}" for place in range(players)]
    by_place = [names[(first + place) % players] for place in range(players)]
    if viewer is not None:
        viewer = (whole_number("view", viewer, 0, players - 1) - first) % players
    seats = [_seat(state, (at - first) % players, name, viewer) for at, name in enumerate(names)]
    # Calls are counted only at the end, or the pot would give them away.
    out = (
        state.showdown.folded if state.showdown else [at != state.declarer for at in range(players)]
    )
    return Scene(
        seats=seats,
        round=f"Round {state.turn // players + 1} of {rules.rounds}{f', deal {deal}' * (deal > 1)}",
        stock=rules.deck.size - sum(len(seat.cards) for seat in seats),
        pot=f"{sum(in_the_pot(rules, state.declarer, out)):g}",
        status=_status(state, by_place),
    )


def _seat(state: State, place: int, name: str, viewer: int | None) -> Seat:
    showdown, ranks, answer = state.showdown, state.hand(place), state.answers.get(place)
    won = showdown is not None and showdown.winner == place
    notes = ["dealer"] if place == state.rules.num_players - 1 else []
    notes += ["declared"] if state.declarer == place else []
    if answer is not None and (showdown or viewer == place):
        notes.append("called" if answer == DECLARE else "folded")
    if showdown and showdown.winner is not None:
        notes.append(f"{showdown.payoffs[place]:+g}")
    cards, holding = [Card()] * len(ranks), ""
    if viewer == place or (showdown.shown[place] if showdown else viewer is None):
        combination = state.rules.deck.strongest(count_ranks(ranks))
        needs = state.rules.deck.needs[combination].tolist()
        counts = [ranks[:at].count(it) < needs[it] for at, it in enumerate(ranks)]
        winning = won and showdown is not None and showdown.shown[place]
        cards = [
            Card(RANK_NAMES[rank], winning and it, it)
            for rank, it in zip(ranks, counts, strict=True)
        ]
        holding = combination_name(combination)
    return Seat(name, cards, holding, ", ".join(notes), place == state.current_player, won)


def _status(state: State, names: Sequence[str]) -> str:
    showdown, mover = state.showdown, state.current_player
    cause = "All show" if state.declarer is None else f"{names[state.declarer]} declared"
    if showdown is None:
        assert mover is not None
        if state.declarer is not None:
            return f"{cause}: {names[mover]} to call or fold"
        return f"{names[mover]} to {'draw' if DRAW in state.legal_actions() else 'declare or pass'}"
    if not any(showdown.shown):
        return f"{cause} and won: nobody called"
    best = combination_name(showdown.combination)
    if showdown.winner is not None:
        return f"{cause}: {names[showdown.winner]} won with {best}"
    return f"{cause}: void, {f'{best} is shared' if showdown.combination else 'no combinations'}"


def draw_text(scene: Scene) -> str:
    header = f"{scene.round}   Stock {scene.stock}   Pot {scene.pot}"
    names = max(len(seat.name) for seat in scene.seats)
    widest = min(_CARDS_IN_A_LINE, max(len(seat.cards) for seat in scene.seats))
    lines = []
    for seat in scene.seats:
        cards = [_card(card) for card in seat.cards]
        first, *more = ("".join(cards[at : at + widest]) for at in range(0, len(cards), widest))
        about = "  ".join(filter(None, [seat.holding, seat.note and f"<{seat.note}>"]))
        marker = ">" if seat.to_act else "*" if seat.won else " "
        lines.append(f"{marker} {seat.name:<{names}}  {first:<{4 * widest}}  {about}")
        lines += [" " * (names + 4) + line for line in more]
    lines = [line.rstrip() for line in lines]
    rule = "-" * max(map(len, [header, scene.status, *lines]))
    return "\n".join([header, rule, *lines, rule, scene.status])


def _card(card: Card) -> str:
    """Four characters wide, with the winning cards in brackets."""
    name = card.name or "##"
    return f"{f'[{name}]' if card.winning else f'{name} ':>4}"
