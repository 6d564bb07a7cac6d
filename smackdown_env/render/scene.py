"""What one viewer may see of a game. Text and pictures are drawn from this alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from smackdown_env.cards import RANK_NAMES, list_cards
from smackdown_env.combinations import NEEDS, Combination
from smackdown_env.game import Game


@dataclass(frozen=True)
class Card:
    name: str | None = None
    """None if it is face down."""
    winning: bool = False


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


def combination_name(combination: Combination) -> str:
    return f"{combination.label} ({combination.cards})" if combination else combination.label


def look_at(game: Game, viewer: int | None, names: Sequence[str]) -> Scene:
    """The table as the player `viewer` sees it, or as a spectator does if that is None."""
    rules = game.rules
    redealt = f", deal {game.deals}" if game.deals > 1 else ""
    return Scene(
        seats=[_seat(game, player, name, viewer) for player, name in enumerate(names)],
        round=f"Round {game.turn // rules.num_players + 1} of {rules.rounds}{redealt}",
        stock=len(game.stock),
        pot=f"{rules.stake * rules.num_players:g}",
        status=_status(game, names),
    )


def _seat(game: Game, player: int, name: str, viewer: int | None) -> Seat:
    showdown, counts, combination = game.showdown, game.hands[player], game.combinations[player]
    won = showdown is not None and showdown.winner == player
    notes = ["dealer"] if player == game.dealer else []
    if showdown:
        notes += ["declared"] if showdown.declarer == player else []
        notes += [f"{showdown.payoffs[player]:+g}"] if showdown.winner is not None else []
    cards, holding = [Card()] * sum(counts), ""
    if showdown or viewer in (None, player):
        ranks = list_cards(counts)
        cards = [
            Card(RANK_NAMES[rank], won and ranks[:at].count(rank) < int(NEEDS[combination, rank]))
            for at, rank in enumerate(ranks)
        ]
        holding = combination_name(combination)
    return Seat(name, cards, holding, ", ".join(notes), not showdown and player == game.mover, won)


def _status(game: Game, names: Sequence[str]) -> str:
    showdown = game.showdown
    if showdown is None:
        return f"{names[game.mover]} to {'declare or pass' if game.drawn else 'draw'}"
    cause = "All show" if showdown.declarer is None else f"{names[showdown.declarer]} declared"
    best = combination_name(showdown.combination)
    if showdown.winner is not None:
        return f"{cause}: {names[showdown.winner]} won with {best}"
    return f"{cause}: void, {f'{best} is shared' if showdown.combination else 'no combinations'}"
