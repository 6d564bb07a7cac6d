"""A storable policy as arrays and JSON, and back. Policy files and checkpoints both hold these.

The JSON's `kind` says what the arrays are:

- `network`: `layer.N.weight` and `layer.N.bias`, over the `inputs` of `network.py`, with the
  `activations` between them. If it is `greedy` it takes the best score, and not a softmax. With
  `masked: false` it may choose to draw, which is a pass. `series` is the length that it learnt.
- `graph`: `onnx`, the bytes of an ONNX graph.
- `any_game`, `any_game_graph`: those two, over a list's observation.
- `one_hot`: `embedding` and the same layers, over the features of `one_hot_features.py`.
- `table`: `declare.PLACE.SIZE` and `call.PLACE.SIZE`, with a chance for each hand in the order of
  `lattice.py`. `call.PLACE.SIZE.N` answers a declarer N places on, from 2.
- `mixture`, `game_by_game`: the arrays of each of its `members`, after `N/`, with their `weights`
  or their `games`.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from smackdown_agents.graph import Exportable, Graph
from smackdown_agents.network import ACTIVATIONS, Network, input_width
from smackdown_agents.one_hot import OneHotNetwork
from smackdown_agents.onnx_runtime import Runner
from smackdown_agents.storable import GameByGame
from smackdown_env.game.actions import ACTIONS
from smackdown_env.game.encodings import ANY_GAME
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.game.task import Task
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Pool
from smackdown_env.storage import Arrays

About = dict[str, Any]


def pack(policy: Any) -> tuple[Arrays, About]:
    if isinstance(policy, Network):
        arrays = {
            f"layer.{depth}.{name}": array
            for depth, layer in enumerate(policy.layers)
            for name, array in zip(("weight", "bias"), layer, strict=True)
        }
        form = {"inputs": policy.inputs, "activations": policy.activations, "greedy": policy.greedy}
        form |= {} if policy.masked else {"masked": False}
        kind = "any_game" if policy.encoding == ANY_GAME else "network"
        return arrays, {"kind": kind, "series": policy.encoding.series} | form
    if isinstance(policy, Graph):
        form = {"inputs": policy.inputs, "greedy": policy.greedy, "series": policy.encoding.series}
        kind = "any_game_graph" if policy.encoding == ANY_GAME else "graph"
        return {"onnx": np.frombuffer(policy.runner.content, np.uint8)}, {"kind": kind} | form
    if isinstance(policy, Exportable):
        return policy.weights(), {"kind": "module"}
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


def unpack(arrays: Arrays, about: Mapping[str, Any], task: Task, like: Any = None) -> PlainPolicy:
    """What `pack` could not have given is a KeyError, a TypeError or a ValueError. The weights of
    a module need a policy that is `like` it, and so only a checkpoint has them.

    The entries that have defaults here are those that format version 1 lacks.
    """
    kind = about["kind"]
    if kind == "module":
        if not isinstance(like, Exportable):
            raise ValueError("it has a module's weights, and no such module")
        return like.with_weights(arrays)
    if kind == "any_game_graph":
        return _graph_from(arrays, about, Task(task.games, ANY_GAME))
    if kind == "any_game":
        return network_from(arrays, about, Task(task.games, ANY_GAME))
    if kind == "game_by_game":
        each = [Rules.from_data(it) for it in about["games"]]
        return GameByGame(dict(zip(each, _unpack_members(arrays, about, each), strict=True)))
    rules = resolve_rules(task.rules)
    if kind == "one_hot":
        return OneHotNetwork.from_parts(rules, _finite(arrays), bool(about["greedy"]))
    if kind == "network":
        return network_from(arrays, about, Task.of(rules, series=about.get("series")))
    if kind == "graph":
        return _graph_from(arrays, about, Task.of(rules, series=about["series"]))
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


def _graph_from(arrays: Arrays, about: Mapping[str, Any], task: Task) -> Graph:
    runner = Runner(arrays["onnx"].tobytes())
    if runner.width != input_width(task, about["inputs"]):
        raise ValueError("its graph does not read its game's observations")
    return Graph(task, runner, bool(about["greedy"]), about["inputs"])


def network_from(arrays: Arrays, about: Mapping[str, Any], task: Task) -> Network:
    depths = range(len(_finite(arrays)) // 2)
    layers = [(arrays[f"layer.{at}.weight"], arrays[f"layer.{at}.bias"]) for at in depths]
    inputs, activations = about.get("inputs", "features"), about.get("activations")
    greedy, masked = bool(about["greedy"]), bool(about.get("masked", True))
    network = Network(task, layers, greedy, inputs, activations, masked)
    width = input_width(task, inputs)
    for weight, bias in layers:
        if bias.ndim != 1 or weight.shape != (len(bias), width):
            raise ValueError("its layers do not fit together")
        width = len(bias)
    if width != ACTIONS:
        raise ValueError("its last layer does not score the actions")
    if len(network.activations) != len(layers) - 1 or set(network.activations) - set(ACTIVATIONS):
        raise ValueError("its activations do not fit its layers")
    return network
