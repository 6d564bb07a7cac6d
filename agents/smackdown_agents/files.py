"""The portable policy file."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from smackdown_agents.network import FEATURES, Network
from smackdown_agents.storage import Arrays, read_arrays, write_arrays
from smackdown_env.actions import ACTIONS
from smackdown_env.errors import SmackdownError, shown
from smackdown_env.policy import Policy
from smackdown_env.rules import Rules, resolve_rules

POLICY_FILE = "policy.safetensors"  # its name in a run folder

Curve = list[dict[str, float]]


@dataclass(frozen=True)
class Agent:
    """A policy, and what is known of where it came from."""

    policy: Policy
    rules: Rules | None = None
    command: str = ""
    curve: Curve = field(default_factory=list)
    """The metrics of its training."""


def save(policy: Policy, path: str | Path, rules: Rules | str) -> None:
    """Write a policy from the solver or from training, and the rules that it was made for."""
    write_agent(Agent(policy, resolve_rules(rules)), Path(path))


def write_agent(agent: Agent, path: Path) -> None:
    arrays, about = _take_apart(agent.policy)
    assert agent.rules is not None
    origin = {"rules": dataclasses.asdict(agent.rules), "command": agent.command}
    write_arrays(path, "policy", arrays, about | origin | {"curve": agent.curve})


def read_agent(path: Path) -> Agent:
    arrays, about = read_arrays(path, "policy")
    try:
        build = {"network": _network, "table": _table}[about["kind"]]
        curve = [{key: float(value) for key, value in row.items()} for row in about["curve"]]
        return Agent(build(arrays, about), Rules(**about["rules"]), str(about["command"]), curve)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        reason = f"no {error}" if isinstance(error, KeyError) else error
        raise SmackdownError(f"{path} is a damaged policy file: {reason}") from None


def layer_arrays(network: Network, prefix: str) -> Arrays:
    return {
        f"{prefix}.{depth}.{name}": array
        for depth, layer in enumerate(network.layers)
        for name, array in zip(("weight", "bias"), layer, strict=True)
    }


def network_from(arrays: Arrays, prefix: str, greedy: bool) -> Network:
    depths = range(sum(name.startswith(f"{prefix}.") for name in arrays) // 2)
    layers = [(arrays[f"{prefix}.{at}.weight"], arrays[f"{prefix}.{at}.bias"]) for at in depths]
    return Network(layers, greedy)


def _take_apart(policy: Policy) -> tuple[Arrays, dict[str, Any]]:
    if isinstance(policy, Network):
        return layer_arrays(policy, "layer"), {"kind": "network", "greedy": policy.greedy}
    from smackdown_env.solver.strategy import Strategy  # loads Numba, which networks do without

    if not isinstance(policy, Strategy):
        raise SmackdownError(f"only trained and solved policies can be saved, not {shown(policy)}")
    arrays = {
        f"declare.{place}.{size}": chances
        for place, plan in enumerate(policy.plans)
        for size, chances in plan.items()
    }
    return arrays, {"kind": "table", "symmetric": policy.symmetric}


def _network(arrays: Arrays, about: dict[str, Any]) -> Policy:
    network, width = network_from(arrays, "layer", bool(about["greedy"])), FEATURES
    for weight, bias in network.layers:
        if bias.ndim != 1 or weight.shape != (len(bias), width):
            raise ValueError("its layers do not fit together")
        if not all(part.dtype == np.float32 and np.isfinite(part).all() for part in (weight, bias)):
            raise ValueError("its weights are not all finite float32 numbers")
        width = len(bias)
    if width != ACTIONS:
        raise ValueError("its last layer does not score three actions")
    return network


def _table(arrays: Arrays, about: dict[str, Any]) -> Policy:
    from smackdown_env.solver.lattice import LARGEST_HAND, lattice_of
    from smackdown_env.solver.strategy import Strategy

    lattice = lattice_of(bool(about["symmetric"]))
    plans: dict[str, dict[int, Any]] = {"0": {}, "1": {}}
    for name, chances in arrays.items():
        _, place, size = name.split(".")
        if not 0 <= int(size) <= LARGEST_HAND or chances.shape != (lattice.count(int(size)),):
            raise ValueError(f"{name} has the wrong length")
        if not (chances.min() >= 0 and chances.max() <= 1):
            raise ValueError(f"{name} does not hold probabilities")
        plans[place][int(size)] = chances
    return Strategy(list(plans.values()), lattice.symmetric)
