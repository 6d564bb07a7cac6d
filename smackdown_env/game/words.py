"""The rules and a player's position in plain English, for a language model."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from smackdown_env.game.cards import count_ranks, format_cards
from smackdown_env.game.information import InformationState
from smackdown_env.game.rules import Rules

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


def position_in_words(view: InformationState, name_combination: bool = True) -> str:
    """It depends on the player's information state alone: not on the order of its cards."""
    if view.payoff is not None:
        return ending_in_words(view)
    rules = view.rules
    order = f"You are number {view.place + 1} of {rules.num_players} in the order of play."
    if rules.num_players == 2:
        order = f"You play {'second' if view.place else 'first'}."
    lines = [f"It is round {_round(view)} of {rules.rounds}. {order}"]
    lines.append(f"You hold {format_cards(view.hand)}.")
    if name_combination and (cards := view.combination.cards):
        lines.append(f"Your best combination is {cards_in_words(cards)}.")
    elif name_combination:
        lines.append("You have no combination.")
    if view.declarer is not None:
        lines.append(f"{_who(view, view.declarer).capitalize()} declared in this round.")
    else:
        lines.append("Every turn so far ended in a pass." if view.turn else "It is the first turn.")
    return "\n".join(lines)


def prompt_of(view: InformationState, text: str) -> str:
    """Three parts, with a blank line between them: the rules, the view's `text`, the question."""
    yes, no = verbs(view.answering)
    aim = "Try to win as much as you can."
    if view.memory:
        aim += " You meet the same opponent in every deal, and may learn from how it plays."
    return (
        f"{rules_in_words(view.rules)}\n{aim}\n\n{text}\n\n"
        f"Choose now. You may reason first, but end your reply with [{yes}] or [{no}]."
    )


def ending_in_words(view: InformationState) -> str:
    who = "nobody" if view.declarer is None else _who(view, view.declarer)
    parts = [f"you were number {view.place + 1}", f"{who} declared in round {_round(view)}"]
    if view.declarer is None:
        parts[1] = "nobody declared"
    elif view.rules.wager and view.rules.num_players == 2:
        parts.append(f"{_who(view, 1 - view.declarer)} {'called' if view.shown else 'folded'}")
    parts.append(f"you held {_holding(view, view.hand)}")
    parts += [f"{_who(view, place)} showed {_holding(view, hand)}" for place, hand in view.shown]
    return "; ".join([*parts, f"your payoff was {view.payoff:+g}."])


def series_in_words(past: Sequence[InformationState], length: int | None) -> str:
    """Tallies and the latest deals, so that its size does not grow with the series."""
    lines = []
    if past:
        won = sum(it.payoff or 0 for it in past)
        lines.append(f"Deals so far: {len(past)}. Your total is {won:+g}. How they ended:")
        tallies = Counter(map(_kind_of_ending, past))
        lines += [f"- {kind}: {count}" for kind, count in sorted(tallies.items())]
        for number, view in list(enumerate(past, start=1))[-_LATEST_DEALS:]:
            lines.append(f"Deal {number}: {ending_in_words(view)}")
    if length:
        left = length - len(past) - 1
        lines.append(f"This is deal {len(past) + 1} of {length}, with {left} left after it.")
    return "\n".join(lines)


def _kind_of_ending(view: InformationState) -> str:
    who = "nobody" if view.declarer is None else _who(view, view.declarer)
    if view.shown:
        held = view.rules.deck.strongest(count_ranks(view.shown[0][1]))
        return f"{who} declared, and your opponent showed {cards_in_words(held.cards) or 'nothing'}"
    return f"{who} declared, and {'it' if view.declarer == view.place else 'you'} folded"


def _round(view: InformationState) -> int:
    return view.turn // view.rules.num_players + 1


def _who(view: InformationState, place: int) -> str:
    if place == view.place:
        return "you"
    return "your opponent" if view.rules.num_players == 2 else f"number {place + 1}"


def _holding(view: InformationState, hand: Sequence[int]) -> str:
    combination = view.rules.deck.strongest(count_ranks(hand))
    named = f"combination: {cards_in_words(combination.cards)}" if combination else "no combination"
    return f"{format_cards(hand)} ({named})"
