"""From the flags that most commands share to the game in play."""

from argparse import Namespace

from smackdown_env.errors import SmackdownError
from smackdown_env.game.rules import Rules
from smackdown_env.game.task import Task
from smackdown_training.settings.games import OF_A_GAME, resolve


def task_from(args: Namespace, own: Task | str | None = None) -> Task:
    """`--rules`, or else an agent's `own` rules, or else classic; changed by the other flags."""
    flags = {name: getattr(args, name, None) for name in OF_A_GAME}
    layer = {name: value for name, value in flags.items() if value is not None}
    return resolve({"rules": getattr(own, "rules", own) or "classic"} | layer).task


def rules_from(args: Namespace, own: Task | None = None) -> Rules:
    """The same, for a command that takes one game."""
    if not (task := task_from(args, own)).game:
        raise SmackdownError(
            f"{args.verb} takes one game, and not the list {task}: name one, as in --rules test-17"
        )
    return task.games[0]
