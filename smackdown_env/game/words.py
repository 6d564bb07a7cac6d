"""The rules and a player's position in plain English, for a language model."""

from collections import Counter
from collections.abc import Sequence

from smackdown_env.game.cards import count_ranks, format_cards
from smackdown_env.game.rules import Rules
from smackdown_env.game.seen import Seen

_LATEST_DEALS = 5  # of a series, which are told in full


def verbs(answering: bool) -> tuple[str, str]:
    """The words for `DECLARE` and for `PASS`."""
    return ("call", "fold") if answering else ("declare", "pass")


def rules_in_words(rules: Rules) -> str:
    deck, ladder = rules.deck, ", ".join(rules.deck.combinations)
    lines = [
        f"You are playing a card game for {rules.num_players} players, with one deck of "
        f"{deck.size} cards. Suits play no part. Each player puts {rules.stake:g} in the pot and "
        f"is dealt {deck.hand_size} cards, which the others cannot see.",
        f"The combinations, from weakest to strongest, are {ladder}. A hand has a combination if "
        "it contains those cards. Only its strongest counts, and a hand with none is the weakest.",
        "On your turn you draw a card, and then declare or pass. Nobody discards.",
    ]
    if rules.wager:
        lines.append(
            f"You may declare with any hand. To declare is to bet {rules.wager * rules.stake:g} "
            "more. Each other player then calls, by betting as much, or folds. If all fold, you "
            "take the pot without showing. Otherwise you and the callers show."
        )
    else:
        lines.append("You may declare only with a combination. Then all show their hands.")
    lines.append(
        f"If nobody has declared after round {rules.rounds}, all show. The strongest hand shown "
        "takes the pot. If two share it, the deal is void and everyone gets their money back."
    )
    if rules.penalty:
        extra = rules.penalty * rules.stake
        lines.append(f"A declarer who is beaten pays the winner {extra:g} more.")
    return "\n".join(lines)


def position_in_words(seen: Seen) -> str:
    if seen.payoff is not None:
        return ending_in_words(seen)
    rules = seen.rules
    lines = [
        f"You are number {seen.place + 1} of {rules.num_players} in the order of play. "
        f"It is round {_round(seen)} of {rules.rounds}.",
        f"You hold {_holding(seen, seen.hand)}.",
    ]
    if seen.declarer is not None:
        lines.append(
            f"{_who(seen, seen.declarer).capitalize()} declared, after {seen.turn} passes in all."
        )
    else:
        lines.append(f"Nobody has declared. Passes so far, by all players: {seen.turn}.")
    return "\n".join(lines)


def ending_in_words(seen: Seen) -> str:
    who = "nobody" if seen.declarer is None else _who(seen, seen.declarer)
    parts = [f"you were number {seen.place + 1}", f"{who} declared in round {_round(seen)}"]
    if seen.declarer is None:
        parts[1] = "nobody declared"
    elif seen.rules.wager and seen.rules.num_players == 2:
        parts.append(f"{_who(seen, 1 - seen.declarer)} {'called' if seen.shown else 'folded'}")
    parts.append(f"you held {_holding(seen, seen.hand)}")
    parts += [f"{_who(seen, place)} showed {_holding(seen, hand)}" for place, hand in seen.shown]
    return "; ".join([*parts, f"your payoff was {seen.payoff:+g}."])


def series_in_words(past: Sequence[Seen], length: int | None) -> str:
    """Tallies and the latest deals, so that its size does not grow with the series."""
    lines = []
    if past:
        won = sum(it.payoff or 0 for it in past)
        lines.append(f"Deals so far: {len(past)}. Your total is {won:+g}. How they ended:")
        tallies = Counter(map(_kind_of_ending, past))
        lines += [f"- {kind}: {count}" for kind, count in sorted(tallies.items())]
        for number, seen in list(enumerate(past, start=1))[-_LATEST_DEALS:]:
            lines.append(f"Deal {number}: {ending_in_words(seen)}")
        lines.append("")
    if length:
        left = length - len(past) - 1
        lines.append(f"This is deal {len(past) + 1} of {length}, with {left} left after it.")
    return "\n".join(lines)


def _kind_of_ending(seen: Seen) -> str:
    who = "nobody" if seen.declarer is None else _who(seen, seen.declarer)
    if seen.shown:
        held = seen.rules.deck.strongest(count_ranks(seen.shown[0][1]))
        return f"{who} declared, and your opponent showed {held.cards or 'no combination'}"
    return f"{who} declared, and {'it' if seen.declarer == seen.place else 'you'} folded"


def _round(seen: Seen) -> int:
    return seen.turn // seen.rules.num_players + 1


def _who(seen: Seen, place: int) -> str:
    if place == seen.place:
        return "you"
    return "your opponent" if seen.rules.num_players == 2 else f"number {place + 1}"


def _holding(seen: Seen, hand: Sequence[int]) -> str:
    combination = seen.rules.deck.strongest(count_ranks(hand))
    named = f"combination: {combination.cards}" if combination else "no combination"
    return f"{format_cards(hand)} ({named})"
