"""The rules and a player's position in plain English, for a language model."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from smackdown_env.game.cards import count_ranks, format_cards
from smackdown_env.game.rules import Rules
from smackdown_env.game.seen import Seen

_LATEST_DEALS = 5  # of a series, which are told in full


def verbs(answering: bool) -> tuple[str, str]:
    """The words for `DECLARE` and for `PASS`."""
    return ("call", "fold") if answering else ("declare", "pass")


def cards_in_words(cards: str) -> str:
    """'10, J and J' for '10-J-J', whose hyphens would read as a range."""
    *others, last = cards.split("-")
    return f"{', '.join(others)} and {last}" if others else last


@lru_cache(maxsize=256)
def rules_in_words(rules: Rules) -> str:
    deck = rules.deck
    lines = [
        f"You are playing a card game for {rules.num_players} players. The deck has {deck.size} "
        f"cards: {deck.suits} each of {cards_in_words('-'.join(deck.ranks))}. Suits play no part. "
        f"Each player puts {rules.stake:g} in the pot and is dealt {deck.hand_size} "
        f"card{'s' if deck.hand_size > 1 else ''}, which nobody else can see.",
        "A hand has a combination if it contains all its cards. These are the combinations, from "
        "the weakest to the strongest:",
        *(f"- {cards_in_words(it)}" for it in deck.combinations),
        "Only a hand's strongest combination counts, and a hand with none is the weakest of all.",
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
    cut_short = ", when the deck runs out" if rules.turns % rules.num_players else ""
    lines.append(
        f"If nobody has declared by the end of round {rules.rounds}{cut_short}, all show. The "
        "strongest hand shown takes the pot. If two share it, everyone gets their money back."
    )
    if rules.penalty:
        extra = rules.penalty * rules.stake
        lines.append(f"A declarer who is beaten pays the winner {extra:g} more.")
    return "\n".join(lines)


def position_in_words(seen: Seen, name_combination: bool = True) -> str:
    """It depends on the player's information state alone: not on the order of its cards."""
    if seen.payoff is not None:
        return ending_in_words(seen)
    rules = seen.rules
    order = f"You are number {seen.place + 1} of {rules.num_players} in the order of play."
    if rules.num_players == 2:
        order = f"You play {'second' if seen.place else 'first'}."
    lines = [f"It is round {_round(seen)} of {rules.rounds}. {order}"]
    lines.append(f"You hold {format_cards(seen.hand)}.")
    if name_combination and (cards := seen.combination.cards):
        lines.append(f"Your best combination is {cards_in_words(cards)}.")
    elif name_combination:
        lines.append("You have no combination.")
    if seen.declarer is not None:
        lines.append(f"{_who(seen, seen.declarer).capitalize()} declared in this round.")
    else:
        lines.append("Every turn so far ended in a pass." if seen.turn else "It is the first turn.")
    return "\n".join(lines)


def prompt_of(view: Seen, text: str) -> str:
    """Three parts, with a blank line between them: the rules, the view's `text`, the question."""
    bold, timid = verbs(view.answering)
    aim = "Try to win as much as you can."
    if view.memory:
        aim += " You meet the same opponent in every deal, and may learn from how it plays."
    return (
        f"{rules_in_words(view.rules)}\n{aim}\n\n{text}\n\n"
        f"Choose now. You may reason first, but end your reply with [{bold}] or [{timid}]."
    )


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
    if length:
        left = length - len(past) - 1
        lines.append(f"This is deal {len(past) + 1} of {length}, with {left} left after it.")
    return "\n".join(lines)


def _kind_of_ending(seen: Seen) -> str:
    who = "nobody" if seen.declarer is None else _who(seen, seen.declarer)
    if seen.shown:
        held = seen.rules.deck.strongest(count_ranks(seen.shown[0][1]))
        return f"{who} declared, and your opponent showed {cards_in_words(held.cards) or 'nothing'}"
    return f"{who} declared, and {'it' if seen.declarer == seen.place else 'you'} folded"


def _round(seen: Seen) -> int:
    return seen.turn // seen.rules.num_players + 1


def _who(seen: Seen, place: int) -> str:
    if place == seen.place:
        return "you"
    return "your opponent" if seen.rules.num_players == 2 else f"number {place + 1}"


def _holding(seen: Seen, hand: Sequence[int]) -> str:
    combination = seen.rules.deck.strongest(count_ranks(hand))
    named = f"combination: {cards_in_words(combination.cards)}" if combination else "no combination"
    return f"{format_cards(hand)} ({named})"
