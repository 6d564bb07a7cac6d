"""`smackdown solve`."""

import os
from argparse import Namespace
from pathlib import Path

from smackdown_agents.files import POLICY_FILE, Agent, write_agent
from smackdown_env.errors import SmackdownError
from smackdown_env.game.rules import describe_rules
from smackdown_env.solver import solve
from smackdown_env.solver.limits import equilibrium_tolerance, two_player_rules
from smackdown_training.commands.seating import rules_from
from smackdown_training.console import as_typed, progress_bar, say
from smackdown_training.reports.text import show_strategy
from smackdown_training.runs.folder import new_folder


def run(args: Namespace) -> None:
    rules = two_player_rules(rules_from(args), "solve")
    if args.tolerance is None:
        args.tolerance = equilibrium_tolerance(rules)
    if args.out and args.out.exists():
        raise SmackdownError(f"{args.out} exists already: give --out a new file name")
    parent = args.out.parent if args.out else Path("runs")
    parent.mkdir(parents=True, exist_ok=True)
    if not os.access(parent, os.W_OK):
        raise SmackdownError(f"{parent} is not writable: choose another --out")
    with progress_bar(f"Solving {describe_rules(rules)}", measured=False) as advance:

        def show(iterations: int, exploitability: float) -> None:
            advance(status=f"{iterations} iterations, exploitability {exploitability:.1e}")

        found = solve(rules, tolerance=args.tolerance, memory_gb=args.memory_gb, progress=show)
    taken = args.out is None or args.out.exists()  # perhaps by now
    path = new_folder(parent, "nash") / POLICY_FILE if taken else args.out
    write_agent(Agent(found.policy, rules, args.command), path)
    say(f"Value to the first mover, in stakes per deal: {found.value}")
    say(f"Exploitability of this strategy: {found.exploitability}")
    show_strategy(rules, found.policy)
    say()
    say(f"Saved to {path}. Next, try:")
    say(f"  smackdown play --against {as_typed(path)}", "bold")
