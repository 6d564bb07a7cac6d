"""The portable policy file: a policy as arrays and JSON, and back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from smackdown_agents.network import ACTIVATIONS, Network, input_width
from smackdown_agents.one_hot import OneHotNetwork
from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import ACTIONS
from smackdown_env.game.rules import Rules, resolve_rules, same_game
from smackdown_env.game.series import checked_series
from smackdown_env.policies.policy import PlainPolicy, as_plain_policy
from smackdown_env.policies.seating import Player, Pool
from smackdown_env.storage import Arrays, read_arrays, write_arrays

POLICY_FILE = "policy.safetensors"  # its name in a run folder

Curve = list[dict[str, float]]

About = dict[str, Any]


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
    origin = {"rules": agent.rules.to_data(), "command": agent.command}
    write_arrays(path, "policy", arrays, about | origin | {"curve": agent.curve})


def read_agent(path: Path) -> Agent:
    arrays, about = read_arrays(path, "policy")
    try:
        rules = Rules.from_data(about["rules"])
        curve = [{key: float(value) for key, value in row.items()} for row in about["curve"]]
        return Agent(unpack(arrays, about, rules), rules, str(about["command"]), curve)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        reason = f"no {error}" if isinstance(error, KeyError) else error
        raise SmackdownError(f"{path} is a damaged policy file: {reason}") from None


def storable(player: Player, rules: Rules, most_entries: int | None = None) -> PlainPolicy:
    """The same policy, in a form that `pack` takes: as it is, or else as a table."""
    if isinstance(player, Network | OneHotNetwork) and _fits(player, rules):
        return player
    if not isinstance(player, Pool) and as_plain_policy(player).series:
        raise SmackdownError(
            "a policy for series can be stored only as a plain network under its own rules: "
            "see smackdown_training.module_policy"
        )
    # The solver loads Numba, which networks do without.
    from smackdown_env.solver import tabulate
    from smackdown_env.solver.core.strategy import Strategy
    from smackdown_env.solver.grading.mixing import Mixture, as_one_policy
    from smackdown_env.solver.limits import why_no_table

    policy = as_one_policy(player, rules)
    if isinstance(policy, Strategy) and _fits(policy, rules):
        return policy
    if isinstance(policy, Mixture) and _fits(policy, rules):
        members = [storable(member, rules, most_entries) for member in policy.pool.policies]
        return Mixture(rules, Pool(members, policy.pool.weights))
    if reason := why_no_table(rules, policy.symmetric, most_entries):
        raise SmackdownError(f"this policy can be stored only as a table, and {reason}")
    return tabulate(rules, policy)


def _fits(policy: PlainPolicy, rules: Rules) -> bool:
    """Whether it would come back the same from a file that names `rules`."""
    if isinstance(policy, Network) and policy.made_for:
        own = policy.made_for
        return own.deck == rules.deck and bool(own.wager) == bool(rules.wager)
    return policy.made_for is not None and same_game(policy.made_for, rules)


def pack(policy: Any) -> tuple[Arrays, About]:
    if isinstance(policy, Network):
        arrays = {
            f"layer.{depth}.{name}": array
            for depth, layer in enumerate(policy.layers)
            for name, array in zip(("weight", "bias"), layer, strict=True)
        }
        form = {"inputs": policy.inputs, "activations": policy.activations, "series": policy.series}
        return arrays, {"kind": "network", "greedy": policy.greedy} | form
    if isinstance(policy, OneHotNetwork):
        return policy.parts(), {"kind": "one_hot", "greedy": policy.greedy}
    if hasattr(policy, "pool"):
        members = [pack(member) for member in policy.pool.policies]
        arrays = {
            f"{at}/{key}": it for at, (own, _) in enumerate(members) for key, it in own.items()
        }
        about = {"members": [its for _, its in members], "weights": list(policy.pool.weights)}
        return arrays, {"kind": "mixture"} | about
    return policy.to_arrays(), {
        "kind": "table",
        "symmetric": policy.symmetric,
        "places": len(policy.plans),
    }


def unpack(arrays: Arrays, about: Mapping[str, Any], rules: Rules) -> PlainPolicy:
    """What `pack` could not have given is a KeyError, a TypeError or a ValueError.

    The entries that have defaults here are those that format version 1 lacks.
    """
    if about["kind"] in ("network", "one_hot"):
        if not all(it.dtype == np.float32 and np.isfinite(it).all() for it in arrays.values()):
            raise ValueError("its weights are not all finite float32 numbers")
        if about["kind"] == "one_hot":
            return OneHotNetwork.from_parts(rules, arrays, bool(about["greedy"]))
        return _network(arrays, about, rules)
    from smackdown_env.solver.core.strategy import Strategy
    from smackdown_env.solver.grading.mixing import Mixture

    if about["kind"] == "table":
        return Strategy.from_arrays(rules, arrays, bool(about["symmetric"]), about.get("places", 2))
    members = [
        unpack(_under(f"{at}/", arrays), member, rules)
        for at, member in enumerate(about["members"])
    ]
    return Mixture(rules, Pool(members, about["weights"]))


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {key.removeprefix(prefix): it for key, it in arrays.items() if key.startswith(prefix)}


def _network(arrays: Arrays, about: Mapping[str, Any], rules: Rules) -> Network:
    depths = range(len(arrays) // 2)
    layers = [(arrays[f"layer.{at}.weight"], arrays[f"layer.{at}.bias"]) for at in depths]
    inputs, activations = about.get("inputs", "features"), about.get("activations")
    series = checked_series(rules, about.get("series"))
    network = Network(rules, layers, bool(about["greedy"]), inputs, activations, series)
    width = input_width(rules, inputs, series)
    for weight, bias in layers:
        if bias.ndim != 1 or weight.shape != (len(bias), width):
            raise ValueError("its layers do not fit together")
        width = len(bias)
    if width != ACTIONS:
        raise ValueError("its last layer does not score three actions")
    if len(network.activations) != len(layers) - 1 or set(network.activations) - set(ACTIVATIONS):
        raise ValueError("its activations do not fit its layers")
    return network
