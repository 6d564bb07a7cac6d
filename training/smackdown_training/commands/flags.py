"""From the flags that most commands share to the game in play."""

from argparse import Namespace
from typing import Any

from smackdown_env.errors import SmackdownError
from smackdown_env.game.lists import GameList, Games, describe_rules
from smackdown_env.game.rules import Rules
from smackdown_training.settings.games import OF_A_GAME, resolve


def games_from(args: Namespace, own: Any = None) -> Games:
    """`--rules`, or else an agent's `own` rules, or else classic; changed by the other flags."""
    flags = {name: getattr(args, name, None) for name in OF_A_GAME}
    layer = {name: value for name, value in flags.items() if value is not None}
    return resolve({"rules": own or "classic"} | layer).game


def rules_from(args: Namespace, own: Games | None = None) -> Rules:
    """The same, for a command that takes one game."""
    if isinstance(games := games_from(args, own), GameList):
        raise SmackdownError(
            f"{args.verb} takes one game, and not the list {describe_rules(games)}: "
            "name one, as in --rules test-17"
        )
    return games
