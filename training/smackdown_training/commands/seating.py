"""From flags to the rules in play and the agents at the table."""

from argparse import Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from smackdown_agents.files import Agent
from smackdown_agents.specs import SOLVED, load_agent, stored_path
from smackdown_env.errors import SmackdownError
from smackdown_env.game.rules import RULE_FIELDS, Rules, resolve_rules
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.policy import PlainPolicy, other_rules_note, seated
from smackdown_env.policies.seating import Pool
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_training.console import note
from smackdown_training.runs.folder import digest_of
from smackdown_training.settings.numbers import ACTOR_DEALS
from smackdown_training.waiting import solve_in_view


def rules_from(args: Namespace, own: Rules | None = None) -> Rules:
    """`--rules`, or else an agent's `own` rules, or else classic; changed by the other flags."""
    flags = {name: getattr(args, name, None) for name in RULE_FIELDS}
    changes = {name: value for name, value in flags.items() if value is not None}
    return resolve_rules(own or "classic" if args.rules is None else args.rules, **changes)


def seat_agents(
    specs: Iterable[str], rules: Rules, keep_pools: bool = False
) -> tuple[dict[str, Agent], list[str]]:
    """Load each distinct spec. The notes are those that seating has shown, for a report to keep."""
    agents: dict[str, Agent] = {}
    notes: list[str] = []
    for spec in dict.fromkeys(specs):
        if spec.strip().lower() in SOLVED:
            solve_in_view(rules)
        agent = agents[spec] = load_agent(spec, rules)
        if isinstance(agent.policy, PlainPolicy):
            notes += filter(None, [other_rules_note(agent.policy, rules)])
        elif address := getattr(getattr(agent.policy, "ask", None), "address", None):
            sampling = agent.policy.ask.sampling or "the server's own sampling"
            notes.append(f"{spec} is asked at {address}, with {sampling}")
            note(f"note: {notes[-1]}")
        elif isinstance(agent.policy, Pool) and not keep_pools:
            agents[spec] = Agent(as_one_policy(agent.policy, rules))
        elif callable(agent.policy) and not is_actor(agent.policy):
            agents[spec] = Agent(seated(agent.policy, rules, remembering=True))
    return agents, notes


def deals_from(args: Namespace, agents: Mapping[str, Agent]) -> int:
    """For each match. An actor is asked one choice at a time, so by default it plays far fewer."""
    with_actors = any(is_actor(agent.policy) for agent in agents.values())
    return int(args.deals or (ACTOR_DEALS if with_actors else 400_000))


def refuse_flags(args: Namespace, names: Iterable[str], what: str) -> None:
    for name in names:
        if getattr(args, name) is not None and getattr(args, name) is not False:
            raise SmackdownError(f"--{name} is no part of {what}")


def asking_from(args: Namespace, log: Path | None) -> dict[str, Any]:
    """The keywords of `Asking`. A file is known by its content, so it may be moved."""
    if args.resume and not args.out:
        raise SmackdownError("--resume needs the folder that holds the log, as --out")
    name = args.agent.strip()
    if (path := stored_path(args.agent)) is not None:
        name = f"a file with the digest {digest_of(path)[:16]}"
    return {"workers": args.workers or 1, "log": log, "resume": args.resume, "name": name}
