"""What a choice gains or costs, with the luck of the cards taken out."""

from typing import Any


def advantage(declared: Any, chance: Any, lead: Any) -> Any:
    """What a choice gains over a baseline policy, which would have declared with `chance`.

    `lead` is what declaring is worth beyond passing, with the baseline playing on. Over a deal,
    the advantages add up, on average, to what the player wins beyond the baseline. If that is the
    best response, none is above 0, and each is minus the cost of its choice.
    """
    return (declared - chance) * lead
