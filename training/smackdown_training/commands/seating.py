"""From flags to the rules in play and the agents at the table."""

from argparse import Namespace
from collections.abc import Iterable

from smackdown_agents.files import Agent
from smackdown_agents.specs import load_agent, other_rules_note
from smackdown_env.rules import Rules, resolve_rules
from smackdown_training.console import note


def rules_from(args: Namespace, own: Rules | None = None) -> Rules:
    """`--rules`, or else an agent's `own` rules, or else classic; changed by the other flags."""
    flags = {"num_players": args.players, "penalty": args.penalty, "max_rounds": args.max_rounds}
    changes = {name: value for name, value in flags.items() if value is not None}
    return resolve_rules(own or "classic" if args.rules is None else args.rules, **changes)


def seat_agents(specs: Iterable[str], rules: Rules) -> tuple[dict[str, Agent], list[str]]:
    """Load each distinct spec. Notes on agents made for other rules are shown, and returned."""
    agents = {spec: load_agent(spec, rules) for spec in dict.fromkeys(specs)}
    notes = [text for spec in agents if (text := other_rules_note(spec, agents[spec], rules))]
    for text in notes:
        note(f"note: {text}")
    return agents, notes
