"""An `Explanation` in sentences, for the terminal."""

from collections.abc import Mapping

from smackdown_env.game.combinations import Combination
from smackdown_env.game.rules import describe_rules
from smackdown_env.game.words import verbs
from smackdown_env.render.scene import combination_name
from smackdown_env.solver import Explanation
from smackdown_training.evaluation.habits import short_name


def position(it: Explanation) -> str:
    facing = f", answering place {it.declarer}" if it.answering else ""
    where = f"place {it.place}, round {it.round}{facing}"
    return (
        f"{it.hand}: {combination_name(it.combination)}, in {where}, at {describe_rules(it.rules)}"
    )


def reasons(it: Explanation, agent: str, against: str) -> list[str]:
    bold, timid = verbs(it.answering)
    lines = [
        f"With this hand, {agent} would {bold} {it.declares:.0%} and {timid} {1 - it.declares:.0%}."
    ]
    if it.declare_value is None:
        lines = ["This hand has no combination, so it must pass."]
    elif it.equilibrium is not None and agent != "nash":
        lines.append(f"The equilibrium would {bold} {it.equilibrium:.0%}.")
    how = "simulated, with 95% intervals" if it.pass_value.simulated else "in stakes"
    lines.append(f"Against {against}, with {agent} playing on, each action is worth ({how}):")
    for verb, worth in ((bold, it.declare_value), (timid, it.pass_value)):
        lines += [] if worth is None else [f"  {verb:<8}{worth!s}"]
    lines.append("Given the play so far, the chance of each holding is:")
    return lines + [f"  place {at}: {_holdings(chances)}" for at, chances in it.opponents.items()]


def _holdings(chances: Mapping[Combination, float]) -> str:
    likeliest = sorted(chances, key=lambda combination: -chances[combination])
    return ", ".join(
        f"{short_name(it)} {chances[it]:.0%}" for it in likeliest if chances[it] >= 0.005
    )
