"""`smackdown solve`."""

import os
from argparse import Namespace
from pathlib import Path

from smackdown_agents.files import POLICY_FILE, Agent, write_agent
from smackdown_env.errors import SmackdownError
from smackdown_env.game.naming import describe_rules
from smackdown_env.game.task import Task
from smackdown_env.solver import solve
from smackdown_training.commands.flags import rules_from
from smackdown_training.console import as_typed, progress_bar, say
from smackdown_training.reports.text import show_strategy
from smackdown_training.runs.folder import new_folder


def run(args: Namespace) -> None:
    rules = rules_from(args)
    if args.out and args.out.exists():
        raise SmackdownError(f"{args.out} exists already: give --out a new file name")
    parent = args.out.parent if args.out else Path("runs")
    parent.mkdir(parents=True, exist_ok=True)
    if not os.access(parent, os.W_OK):
        raise SmackdownError(f"{parent} is not writable: choose another --out")
    with progress_bar(f"Solving {describe_rules(rules)}", measured=False) as advance:

        def show(iterations: int, exploitability: float) -> None:
            advance(status=f"{iterations} iterations, exploitability {exploitability:.1e}")

        limits = {name: getattr(args, name) for name in ("tolerance", "seconds", "memory_gb")}
        found = solve(rules, progress=show, **limits)
    taken = args.out is None or args.out.exists()  # perhaps by now
    path = new_folder(parent, "nash") / POLICY_FILE if taken else args.out
    write_agent(Agent(found.policy, Task.of(rules), args.command), path)
    say(f"Value to the first mover, in stakes per deal: {found.value}")
    for place, value in list(enumerate(found.values))[1:] if rules.num_players > 2 else ():
        say(f"Value to place {place}: {value}")
    say(f"Exploitability of this strategy: {found.exploitability}")
    if rules.num_players > 2:
        say("So no one player gains more than that, on average, by leaving it. But two who leave")
        say("it can make a third lose, and another equilibrium may give each place another value.")
    show_strategy(rules, found.policy)
    say()
    say(f"Saved to {path}. Next, try:")
    say(f"  smackdown play --against {as_typed(path)}", "bold")
