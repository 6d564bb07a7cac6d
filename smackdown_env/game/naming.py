"""What a game is called in a report, a message or a record."""

import dataclasses
from typing import Any

from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.rules import PRESETS, RULE_FIELDS, Rules
from smackdown_env.game.shipped import name_with


def nearest_preset(rules: Rules) -> tuple[str, dict[str, Any]]:
    """The preset that takes the fewest changes to be `rules`, and those, the table's size apart."""
    alike = [name for name, it in PRESETS.items() if it.deck in (rules.deck, STANDARD_DECK)]
    if all(rules.deck != it.deck for it in PRESETS.values()) and (listed := name_with(rules.deck)):
        alike.append(listed)
    changes = {name: _differences(rules, Rules.preset(name)) for name in alike}
    return min(changes.items(), key=lambda it: (len(it[1]), "wager" in it[1]))


def changes_to_a_preset(rules: Rules) -> dict[str, Any]:
    """The house rules that someone must have set. Of a game with its own deck, we cannot tell."""
    changes = nearest_preset(rules)[1]
    return {} if "deck" in changes else changes


def _differences(rules: Rules, other: Rules) -> dict[str, Any]:
    fields = (field for field in RULE_FIELDS if field != "num_players")
    return {it: getattr(rules, it) for it in fields if getattr(rules, it) != getattr(other, it)}


def rules_as_words(rules: Rules) -> list[str]:
    """The nearest preset and the changes to it, such as ['trap', 'penalty=2.0']. A game with its
    own deck is no form of any preset, so it is told by how it differs from the defaults."""
    name, changes = nearest_preset(rules)
    if "deck" in changes:
        name, changes = "own game", _differences(rules, Rules())
    return [name, *(f"{field}={value}" for field, value in changes.items())]


def describe_rules(rules: Rules) -> str:
    """In a few words, such as 'trap, 4 players'."""
    return ", ".join([*rules_as_words(rules), f"{rules.num_players} players"])


def describe_game(rules: Rules) -> str:
    """The same, without the stake and `on_tie`, which change nothing in how a deal is played."""
    return describe_rules(dataclasses.replace(rules, stake=Rules.stake, on_tie=Rules.on_tie))


def player_names(count: int) -> list[str]:
    return [f"player_{player}" for player in range(count)]
