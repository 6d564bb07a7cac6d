"""`smackdown train`."""

import shlex
from argparse import Namespace
from collections.abc import Mapping

from smackdown_agents.extras import require_extra
from smackdown_agents.files import read_agent
from smackdown_agents.scripted import SCRIPTED, THRESHOLDS
from smackdown_agents.storage import write_atomically
from smackdown_env.errors import SmackdownError
from smackdown_env.policy import Policy
from smackdown_env.rules import describe_rules
from smackdown_training.commands.seating import seat_agents
from smackdown_training.console import note, say
from smackdown_training.evaluation.grades import Grader
from smackdown_training.evaluation.pictures import draw_agent
from smackdown_training.evaluation.tables import show_evaluation
from smackdown_training.run_folder import RESULTS, Run, create_run, open_run
from smackdown_training.settings import PAST, SELF, Settings, load_settings


def run(args: Namespace) -> int:
    require_extra("train", "training")
    overrides = args.overrides + ([] if args.seed is None else [f"seed={args.seed}"])
    if args.resume:
        if overrides or args.config or args.out:
            raise SmackdownError("--resume takes the run's own settings, and no other arguments")
        resumed = open_run(args.resume)
        return carry_out(resumed, fixed_opponents(resumed.settings))
    settings = load_settings(args.config, overrides)
    fixed = fixed_opponents(settings)  # first, so that a bad spec leaves no folder behind
    return carry_out(create_run(settings, args.out, args.command), fixed)


def fixed_opponents(settings: Settings) -> dict[str, Policy]:
    specs = [name for name in settings.opponents if name not in (SELF, PAST)]
    return {spec: agent.policy for spec, agent in seat_agents(specs, settings.game)[0].items()}


def carry_out(run: Run, fixed: Mapping[str, Policy]) -> int:
    settings, folder = run.settings, shlex.quote(str(run.folder))
    say(
        f"{settings.algorithm.upper()} on {describe_rules(settings.game)}, against "
        f"{', '.join(settings.opponents)}, for {settings.steps:,} steps, in {run.folder}"
    )
    from smackdown_training.learning.loop import train  # loads torch

    if signal := train(run, fixed):
        note(f"Stopped and saved. To carry on: smackdown train --resume {folder}")
        return 128 + signal
    _report(run, fixed)
    say()
    say(f"The agent, its metrics and its pictures are in {run.folder}. Next, try:")
    say(f"  smackdown evaluate {folder}", "bold")
    say(f"  smackdown play --against {folder}", "bold")
    return 0


def _report(run: Run, fixed: Mapping[str, Policy]) -> None:
    rules, agent = run.settings.game, read_agent(run.policy_file)
    baselines = {name: SCRIPTED[name] for name in ("eager", "random")}
    opponents = {**fixed, **baselines, **(THRESHOLDS if rules.num_players > 2 else {})}
    grader = Grader(rules, agent.policy, deals=run.settings.eval_deals, seed=run.settings.seed)
    results = [
        grader.against([(name, policy)], review=name in fixed) for name, policy in opponents.items()
    ]
    evaluation = grader.evaluation(str(run.folder), results)
    show_evaluation(evaluation, by_place=False)
    draw_agent(run.folder, run.folder.name, agent, rules)
    write_atomically(run.folder / RESULTS, evaluation.to_json())
