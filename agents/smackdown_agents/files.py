"""The portable policy file: a policy, and what is known of where it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from smackdown_agents.graph import blaming
from smackdown_agents.packing import network_from, pack, unpack
from smackdown_agents.storable import exported, storable
from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.task import Named, Task
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Player
from smackdown_env.storage import read_arrays, write_arrays

POLICY_FILE = "policy.safetensors"  # its name in a run folder
CEILING = "learnt from the rules and not from rewards, so it is a ceiling and no rival"
A_CEILING = " (a ceiling)"  # after a name, where there is no room for that

Curve = list[dict[str, float]]


@dataclass(frozen=True, eq=False)
class Agent:
    """A policy, a pool or an actor, and what is known of where it came from."""

    policy: Any
    task: Task | None = None
    """What it was made for."""
    command: str = ""
    curve: Curve = field(default_factory=list)
    """The metrics of its training."""
    name: str = "the agent"
    notes: tuple[str, ...] = ()
    """What a report should say of it."""

    @property
    def is_called_a_ceiling(self) -> bool:
        return any(it.endswith(CEILING) for it in self.notes)


def save(policy: Player, path: str | Path, rules: Named) -> None:
    """Write a policy, and the game or the list that it was made for. A torch module becomes an ONNX
    graph, and a function becomes a table for each of those games."""
    task = Task.of(rules)
    stored = storable(policy, task)
    stored.is_ceiling = getattr(policy, "is_ceiling", False)
    write_agent(Agent(stored, task), Path(path))


def network_policy(
    rules: Named, layers: Sequence[tuple[ArrayLike, ArrayLike]], masked: bool | None = None
) -> PlainPolicy:
    """A dense network from any framework, as a policy that `save` stores as its weights.

    Each layer is `(weights, biases)`, and gives `inputs @ weights + biases`, with a ReLU between
    two layers. The first reads an observation, or with a list of games a list's observation. The
    last gives two logits, for declare and pass, or three with draw's in front. For three, say
    whether they were `masked` in play: if they were not, the env took each draw for a pass.
    """
    arrays, task = {}, Task.of(rules)
    try:
        for at, (weights, biases) in enumerate(layers):
            arrays[f"layer.{at}.weight"] = np.array(np.transpose(weights), np.float32, order="C")
            arrays[f"layer.{at}.bias"] = np.array(biases, np.float32)
    except (TypeError, ValueError):
        raise SmackdownError(
            "layers must be a list of (weights, biases), such as Flax's (kernel, bias) for each"
        ) from None
    shapes = [it.T.shape for it in arrays.values()]
    last = {name: arrays[name] for name in list(arrays)[-2:]}
    if all(it.shape[:1] == (2,) for it in last.values()):
        arrays |= {name: np.insert(it, 0, 0, axis=0) for name, it in last.items()}
        masked = True
    try:
        network = network_from(arrays, {"greedy": False, "inputs": "raw", "masked": masked}, task)
    except ValueError as error:
        raise SmackdownError(
            f"this is no network from {task.observation_size} numbers to 2 or 3 logits: {error}. "
            f"Each layer is (weights[in, out], biases[out]), and these are {shown(shapes)}"
        ) from None
    if not isinstance(masked, bool):
        raise SmackdownError(
            "how a network with 3 logits plays depends on whether draw's was masked out: give "
            "masked=True if it was, or masked=False if it could choose to draw, and so passed"
        )
    return network


def write_agent(agent: Agent, path: Path) -> None:
    """Its policy must be `storable` already."""
    assert agent.task is not None
    arrays, about = pack(exported(agent.policy, agent.task))
    origin = {"rules": agent.task.rules.to_data(), "command": agent.command}
    about |= {"ceiling": True} if agent.policy.is_ceiling else {}
    write_arrays(path, "policy", arrays, about | origin | {"curve": agent.curve})


def read_agent(path: Path) -> Agent:
    arrays, about = read_arrays(path, "policy")
    try:
        task = Task.of(dict(about["rules"]))
        curve = [{key: float(value) for key, value in row.items()} for row in about["curve"]]
        with blaming(str(path)):
            policy = unpack(arrays, about, task)
        policy.learnt_from = None if task.game else task.games
        policy.is_ceiling = "ceiling" in about
        return Agent(policy, task, str(about["command"]), curve)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        reason = f"no {error}" if isinstance(error, KeyError) else error
        raise SmackdownError(f"{path} is a damaged policy file: {reason}") from None
