"""The portable policy file: a policy as arrays and JSON, and back."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from smackdown_agents.network import ACTIVATIONS, Network, input_width
from smackdown_agents.one_hot import OneHotNetwork
from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import ACTIONS
from smackdown_env.game.encodings import ANY_GAME
from smackdown_env.game.naming import describe_game
from smackdown_env.game.rules import Rules, per_deal, resolve_rules, same_game
from smackdown_env.game.task import Named, Task
from smackdown_env.policies.for_each_game import MadeForEach
from smackdown_env.policies.policy import AtOneGame, PlainPolicy, as_plain_policy
from smackdown_env.policies.seating import Player, Pool
from smackdown_env.storage import Arrays, read_arrays, write_arrays

POLICY_FILE = "policy.safetensors"  # its name in a run folder

Curve = list[dict[str, float]]

About = dict[str, Any]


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


def save(policy: Player, path: str | Path, rules: Named) -> None:
    """Write a policy, and the game or the list that it was made for. One that is not ours becomes a
    table, for each of those games."""
    task = Task.of(rules)
    write_agent(Agent(storable(policy, task), task), Path(path))


def network_policy(rules: Named, layers: Sequence[tuple[ArrayLike, ArrayLike]]) -> PlainPolicy:
    """A dense network from any framework, as a policy that `save` stores as its weights.

    Each layer is `(weights, biases)`, and gives `inputs @ weights + biases`, with a ReLU between
    two layers. The first reads an observation, and the last gives a logit for each action. With a
    list of games it reads a list's observations, and is a policy for any game.
    """
    arrays = {}
    for at, (weights, biases) in enumerate(layers):
        arrays[f"layer.{at}.weight"] = np.array(np.transpose(weights), np.float32, order="C")
        arrays[f"layer.{at}.bias"] = np.array(biases, np.float32)
    task = Task.of(rules)
    try:
        return _network(arrays, {"greedy": False, "inputs": "raw"}, task)
    except ValueError as error:
        raise SmackdownError(
            f"this is no network from {task.observation_size} numbers to 3 logits: {error}"
        ) from None


def write_agent(agent: Agent, path: Path) -> None:
    """Its policy must be `storable` already."""
    arrays, about = pack(agent.policy)
    assert agent.task is not None
    origin = {"rules": agent.task.rules.to_data(), "command": agent.command}
    write_arrays(path, "policy", arrays, about | origin | {"curve": agent.curve})


def read_agent(path: Path) -> Agent:
    arrays, about = read_arrays(path, "policy")
    try:
        task = Task.of(dict(about["rules"]))
        curve = [{key: float(value) for key, value in row.items()} for row in about["curve"]]
        policy = unpack(arrays, about, task)
        policy.learnt_from = None if task.game else task.games
        return Agent(policy, task, str(about["command"]), curve)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        reason = f"no {error}" if isinstance(error, KeyError) else error
        raise SmackdownError(f"{path} is a damaged policy file: {reason}") from None


class GameByGame(MadeForEach):
    """A stored policy for each of some games, where no one network could be stored for them all."""

    def __init__(self, policies: Mapping[Rules, PlainPolicy]) -> None:
        super().__init__(self._refuse, self.at)
        self.made = {per_deal(rules): policy for rules, policy in policies.items()}
        self.symmetric = all(it.symmetric for it in policies.values())

    def _refuse(self, rules: Rules) -> None:
        raise SmackdownError(
            f"{self.name} is stored as a table for each of {len(self.made):,} games, and "
            f"{describe_game(rules)} is not one of them: only a plain network plays any game"
        )


def storable(player: Player, task: Task, most_entries: int | None = None) -> PlainPolicy:
    """The same policy, in a form that `pack` takes: as it is, or else as a table."""
    network = player.policy if isinstance(player, AtOneGame) else player
    if isinstance(network, Network) and network.encoding == ANY_GAME:
        return network
    if not (rules := task.game):
        return GameByGame({it: storable(player, Task.of(it), most_entries) for it in task.games})
    if isinstance(player, Network | OneHotNetwork) and _fits(player, rules):
        return player
    if not isinstance(player, Pool) and as_plain_policy(player).encoding.series:
        raise SmackdownError(
            "a policy for series can be stored only as a plain network under its own rules: "
            "see smackdown_training.module_policy"
        )
    # The solver loads Numba, which networks do without.
    from smackdown_env.solver import tabulate
    from smackdown_env.solver.core.tabular import TabularPolicy
    from smackdown_env.solver.grading.mixing import Mixture, as_one_policy
    from smackdown_env.solver.limits import why_no_table

    policy = as_one_policy(player, rules)
    if isinstance(policy, TabularPolicy) and _fits(policy, rules):
        return policy
    if isinstance(policy, Mixture) and _fits(policy, rules):
        members = [storable(member, task, most_entries) for member in policy.pool.policies]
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
        form = {"inputs": policy.inputs, "activations": policy.activations, "greedy": policy.greedy}
        kind = "any_game" if policy.encoding == ANY_GAME else "network"
        return arrays, {"kind": kind, "series": policy.encoding.series} | form
    if isinstance(policy, OneHotNetwork):
        return policy.parts(), {"kind": "one_hot", "greedy": policy.greedy}
    if isinstance(policy, GameByGame):
        games = [rules.to_data() for rules in policy.made]
        return _pack_members(policy.made.values(), {"kind": "game_by_game", "games": games})
    if hasattr(policy, "pool"):
        weights = list(policy.pool.weights)
        return _pack_members(policy.pool.policies, {"kind": "mixture", "weights": weights})
    return policy.to_arrays(), {
        "kind": "table",
        "symmetric": policy.symmetric,
        "places": len(policy.strategies),
    }


def _pack_members(policies: Iterable[Any], about: About) -> tuple[Arrays, About]:
    members = [pack(policy) for policy in policies]
    arrays = {f"{at}/{key}": it for at, (own, _) in enumerate(members) for key, it in own.items()}
    return arrays, about | {"members": [its for _, its in members]}


def _unpack_members(
    arrays: Arrays, about: Mapping[str, Any], games: Iterable[Rules]
) -> list[PlainPolicy]:
    by_member: dict[str, Arrays] = defaultdict(dict)
    for name, array in arrays.items():
        at, _, key = name.partition("/")
        by_member[at][key] = array
    members = enumerate(zip(about["members"], games, strict=False))
    return [unpack(by_member[str(at)], its, Task.of(rules)) for at, (its, rules) in members]


def unpack(arrays: Arrays, about: Mapping[str, Any], task: Task) -> PlainPolicy:
    """What `pack` could not have given is a KeyError, a TypeError or a ValueError.

    The entries that have defaults here are those that format version 1 lacks.
    """
    kind = about["kind"]
    if kind == "any_game":
        return _network(arrays, about, Task(task.games, ANY_GAME))
    if kind == "game_by_game":
        each = [Rules.from_data(it) for it in about["games"]]
        return GameByGame(dict(zip(each, _unpack_members(arrays, about, each), strict=True)))
    rules = resolve_rules(task.rules)
    if kind == "one_hot":
        return OneHotNetwork.from_parts(rules, _finite(arrays), bool(about["greedy"]))
    if kind == "network":
        return _network(arrays, about, Task.of(rules, series=about.get("series")))
    from smackdown_env.solver.core.tabular import TabularPolicy
    from smackdown_env.solver.grading.mixing import Mixture

    if kind == "table":
        return TabularPolicy.from_arrays(
            rules, arrays, bool(about["symmetric"]), about.get("places", 2)
        )
    members = _unpack_members(arrays, about, itertools.repeat(rules))
    return Mixture(rules, Pool(members, about["weights"]))


def _finite(weights: Arrays) -> Arrays:
    if not all(it.dtype == np.float32 and np.isfinite(it).all() for it in weights.values()):
        raise ValueError("its weights are not all finite float32 numbers")
    return weights


def _network(arrays: Arrays, about: Mapping[str, Any], task: Task) -> Network:
    depths = range(len(_finite(arrays)) // 2)
    layers = [(arrays[f"layer.{at}.weight"], arrays[f"layer.{at}.bias"]) for at in depths]
    inputs, activations = about.get("inputs", "features"), about.get("activations")
    network = Network(task, layers, bool(about["greedy"]), inputs, activations)
    width = input_width(task, inputs)
    for weight, bias in layers:
        if bias.ndim != 1 or weight.shape != (len(bias), width):
            raise ValueError("its layers do not fit together")
        width = len(bias)
    if width != ACTIONS:
        raise ValueError("its last layer does not score three actions")
    if len(network.activations) != len(layers) - 1 or set(network.activations) - set(ACTIVATIONS):
        raise ValueError("its activations do not fit its layers")
    return network
