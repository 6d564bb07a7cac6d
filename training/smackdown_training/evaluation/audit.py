"""How far an agent is from perfect play, told from its choices alone."""

import dataclasses
import hashlib
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from smackdown_agents.text import TextActor
from smackdown_env.errors import whole_number
from smackdown_env.game.actions import DECLARE, PASS
from smackdown_env.game.observation import assorted_choices
from smackdown_env.game.rules import Rules, per_deal
from smackdown_env.policies.actor import Actor
from smackdown_env.policies.seating import AnyAgent
from smackdown_env.solver.advantage import chosen_from
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.estimation import Estimator, Prober, SeenMistake
from smackdown_env.solver.limits import two_player_rules, why_no_quick_equilibrium
from smackdown_env.solver.mixing import as_one_policy
from smackdown_env.solver.nash import quick_equilibrium
from smackdown_training.evaluation.choice_log import opened_log
from smackdown_training.evaluation.habits import charts_of_choices
from smackdown_training.evaluation.probing import Probed, Probing, longest_deal
from smackdown_training.settings.numbers import AUDIT_CHOICES

MAX_CHOICES, MAX_WORKERS = 1_000_000, 256
_MISTAKES = 5
_LEAST_DEALS = 4  # one in each place, for each half


@dataclass(frozen=True)
class Estimate:
    """Stakes per deal, give or take `margin` at 95%."""

    mean: float
    margin: float


@dataclass(frozen=True)
class Audit:
    """The agent's exploitability lies from `lower` to `upper`, with 95% confidence.

    Attributes:
        choices: how many it made, in so many `deals`.
        unreadable: how many of those were made for it, as its replies could not be read.
        against_nash: its score with the luck taken out, where `nash` is on offer.
        mistakes: its clearest against `nash`.
        charts: for "declaring" and "calling", the share of the choices seen in which it did, as
            `[place, combination, round]`. A cell in which none was seen is NaN.
    """

    rules: Rules
    lower: float
    upper: float
    choices: int
    deals: int
    unreadable: int
    against_nash: Estimate | None
    mistakes: list[SeenMistake]
    charts: dict[str, Floats] = field(repr=False, compare=False)

    def __str__(self) -> str:
        lower, upper = math.floor(self.lower * 1e4) / 1e4, math.ceil(self.upper * 1e4) / 1e4
        return (
            f"between {lower:.4f} and {upper:.4f}, with 95% confidence "
            f"({self.choices:,} choices, {self.unreadable:,} unreadable)"
        )


def audit(
    rules: Rules | str,
    agent: AnyAgent,
    *,
    choices: int = AUDIT_CHOICES,
    seed: int = 0,
    workers: int = 1,
    log: str | os.PathLike[str] | None = None,
    name: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Audit:
    """A 95% interval on the exploitability of an actor or any policy, at two players.

    Args:
        choices: the most that the agent is asked for. About 2,000 tell bad from fair, and 20,000
            tell fair from good.
        workers: how many deals are asked about at once, each in a thread with a copy of the actor.
        log: a file that gets each choice as it is made. An audit goes on from what is there.
        name: by which the log knows the agent again. By default, that of its class or function.
        progress: is told the share of the choices that have been made.
    """
    rules = per_deal(two_player_rules(rules, "an audit"))
    prober, seed = Prober(rules), whole_number("seed", seed, 0)
    choices = whole_number("choices", choices, _LEAST_DEALS * longest_deal(prober), MAX_CHOICES)
    workers = whole_number("workers", workers, 1, MAX_WORKERS)
    ready = agent if isinstance(agent, Actor) else as_one_policy(agent, rules)
    whose = {
        "agent": name or _name_of(ready, rules),
        "rules": dataclasses.asdict(rules),
        "seed": seed,
    }
    with opened_log(None if log is None else Path(log), whose) as kept:
        probing = Probing(prober, ready, kept, workers)
        deals = probing.run(choices, seed, lambda made: progress and progress(made / choices))
    return audit_of(prober, deals)


def audit_of(prober: Prober, deals: Sequence[Probed]) -> Audit:
    rules = prober.scope.rules
    made = [(deal, view, it) for deal, probed in enumerate(deals) for view, it in probed]
    chosen = chosen_from(
        rules, [(deal, view, DECLARE if it.declared else PASS) for deal, view, it in made]
    )
    nash = None if why_no_quick_equilibrium(rules) else quick_equilibrium(rules).policy
    estimator = Estimator(prober, chosen, len(deals), nash)
    score = estimator.against_nash()
    return Audit(
        rules,
        *estimator.exploitability(),
        choices=len(made),
        deals=len(deals),
        unreadable=sum(it.unreadable for _, _, it in made),
        against_nash=score and Estimate(*score),
        mistakes=estimator.mistakes(_MISTAKES),
        charts=charts_of_choices(rules, chosen, len(prober.bets)),
    )


def _name_of(agent: Any, rules: Rules) -> str:
    if getattr(
        agent, "pure", False
    ):  # ours share a few classes, and are told apart by their answers
        answers = agent.ask(assorted_choices(rules)).round(3)
        return f"a policy with the digest {hashlib.sha256(answers.tobytes()).hexdigest()[:16]}"
    named = agent.ask if isinstance(agent, TextActor) else agent
    own = getattr(named, "__qualname__", type(named).__qualname__)
    return f"{getattr(named, '__module__', '')}:{own}"
