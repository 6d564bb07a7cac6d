"""The portable policy file."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from smackdown_agents.packing import pack, storable, unpack
from smackdown_env.errors import SmackdownError
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.policies.seating import Player
from smackdown_env.storage.arrays import read_arrays, write_arrays

POLICY_FILE = "policy.safetensors"  # its name in a run folder

Curve = list[dict[str, float]]


@dataclass(frozen=True)
class Agent:
    """A policy, a pool or an actor, and what is known of where it came from."""

    policy: Any
    rules: Rules | None = None
    command: str = ""
    curve: Curve = field(default_factory=list)
    """The metrics of its training."""


def save(policy: Player, path: str | Path, rules: Rules | str) -> None:
    """Write a policy, and the rules that it was made for. One that is not ours becomes a table."""
    rules = resolve_rules(rules)
    write_agent(Agent(storable(policy, rules), rules), Path(path))


def write_agent(agent: Agent, path: Path) -> None:
    """Its policy must be `storable` already."""
    arrays, about = pack(agent.policy)
    assert agent.rules is not None
    origin = {"rules": dataclasses.asdict(agent.rules), "command": agent.command}
    write_arrays(path, "policy", arrays, about | origin | {"curve": agent.curve})


def read_agent(path: Path) -> Agent:
    arrays, about = read_arrays(path, "policy")
    try:
        rules = Rules(**about["rules"])
        curve = [{key: float(value) for key, value in row.items()} for row in about["curve"]]
        return Agent(unpack(arrays, about, rules), rules, str(about["command"]), curve)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        reason = f"no {error}" if isinstance(error, KeyError) else error
        raise SmackdownError(f"{path} is a damaged policy file: {reason}") from None
