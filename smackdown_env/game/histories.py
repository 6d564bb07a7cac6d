"""Making and changing the history of a deal, which is the list of its moves.

It starts with each place's first cards. Then each turn is three moves: `DRAW`, the card, and
`PASS` or `DECLARE`. After a declaration with a wager come the answers.
"""

from collections.abc import Sequence

import numpy as np

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.actions import DECLARE, DRAW, PASS
from smackdown_env.game.cards import Cards, parse_cards
from smackdown_env.game.rules import Rules

HIDDEN_CARD, HIDDEN_ANSWER = -1, -2


def all_passing(rules: Rules, hands: Sequence[Sequence[int]]) -> list[int]:
    """The moves that give each place its cards, in order, up to the last draw."""
    players, dealt = len(hands), rules.deck.hand_size
    moves = [rank for hand in hands for rank in hand[:dealt]]
    for turn in range(sum(map(len, hands)) - len(moves)):
        moves += [PASS] if turn else []
        moves += [DRAW, hands[turn % players][dealt + turn // players]]
    return moves


def history_of_hands(rules: Rules, hands: Sequence[Cards]) -> list[int]:
    """`all_passing` for hands that a user typed, if they can occur."""
    players = rules.num_players
    if isinstance(hands, str) or not isinstance(hands, Sequence) or len(hands) != players:
        raise SmackdownError(f"hands must be a list of {players}, one a place, not {shown(hands)}")
    held = [parse_cards(hand) for hand in hands]
    rules.deck.check_has(rank for hand in held for rank in hand)
    sizes = [len(hand) for hand in held]
    draws = max(0, sum(sizes) - rules.dealt)
    if tuple(sizes) != rules.hand_sizes(draws):
        raise SmackdownError(
            f"hands of {sizes} cards cannot occur: each place is dealt {rules.deck.hand_size}, "
            "and then they draw one each in turn, from place 0"
        )
    if draws > rules.turns:
        raise SmackdownError(f"these hands take {draws} turns, but a deal has {rules.turns}")
    return all_passing(rules, held)


def turns_of(rules: Rules, history: Sequence[int]) -> list[tuple[int, int | None]]:
    """For each turn so far, the card drawn, and then the action if it has been made."""
    turns: list[tuple[int, int | None]] = []
    for at in range(rules.dealt + 1, len(history), 3):
        action = history[at + 1] if at + 1 < len(history) else None
        turns.append((history[at], action))
        if action == DECLARE:
            break
    return turns


def as_seen(
    rules: Rules, history: Sequence[int], viewer: int, shown: Sequence[bool] | None
) -> list[int]:
    """The history, with each card and answer that `viewer` has not seen hidden.

    `shown` marks the hands that were shown, if the deal is over.
    """
    moves = list(history)
    holders, answerers = whose_moves(rules, moves)
    for at, holder in holders.items():
        if holder != viewer and not (shown and shown[holder]):
            moves[at] = HIDDEN_CARD
    for at, answerer in answerers.items():
        if answerer != viewer and shown is None:
            moves[at] = HIDDEN_ANSWER
    return moves


def filled_in(rules: Rules, seen: Sequence[int], rng: np.random.Generator) -> list[int]:
    """A history that looks like `seen`: hidden cards are dealt evenly, and answers tossed for."""
    known = [seen[at] for at in whose_moves(rules, seen)[0] if seen[at] != HIDDEN_CARD]
    cards = iter(rng.permutation(rules.deck.without(known)).tolist())
    moves = [next(cards) if move == HIDDEN_CARD else move for move in seen]
    return [
        (DECLARE if rng.random() < 0.5 else PASS) if it == HIDDEN_ANSWER else it for it in moves
    ]


def whose_moves(rules: Rules, moves: Sequence[int]) -> tuple[dict[int, int], dict[int, int]]:
    """By position in the history: the place that got each card, and that gave each answer."""
    players, dealt = rules.num_players, rules.dealt
    holders = {at: at // rules.deck.hand_size for at in range(min(dealt, len(moves)))}
    for turn, at in enumerate(range(dealt + 1, len(moves), 3)):
        holders[at] = turn % players
        if at + 1 < len(moves) and moves[at + 1] == DECLARE:
            answers = enumerate(range(at + 2, len(moves)), start=turn + 1)
            return holders, {where: seat % players for seat, where in answers}
    return holders, {}
