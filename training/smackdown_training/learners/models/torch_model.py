"""The user's own torch module as a `Model`, and as a policy. This needs the `train` extra."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from smackdown_agents.imports import imported
from smackdown_agents.network import INPUTS, Floats32, Network, own_deck
from smackdown_agents.one_hot_features import DECLARING, OUTPUTS, PASSING, VALUE
from smackdown_env.errors import SmackdownError, one_line, shown
from smackdown_env.game import (
    ACTIONS,
    GameList,
    Games,
    Named,
    Observations,
    Rules,
    checked_series,
    observation_size,
    resolve_games,
)
from smackdown_env.policies.border import call_users, users_code
from smackdown_env.policies.policy import PlainPolicy
from smackdown_training.learners.interface import LearnerState
from smackdown_training.learners.models.model import Backward, Model
from smackdown_training.settings.base import NetworkSettings

_ACTIVATIONS = {nn.ReLU: "relu", nn.Tanh: "tanh"}


def checked_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).add(1).cpu().to(name).device
    except Exception as error:  # each backend has its own way to say that it is missing
        reason = one_line(error, 150)
        raise SmackdownError(f"torch cannot use the device {shown(name)} here: {reason}") from None


def own_module(spec: str, inputs: int, outputs: int) -> nn.Module:
    """What `network=module:callable` makes, once it is seen to map `inputs` to `outputs`."""
    name = f"the network {spec}({inputs}, {outputs})"
    module: nn.Module = call_users(name, imported(spec, "network"), inputs, outputs)
    _check_shape(name, module, inputs, outputs)
    return module


def _check_shape(name: str, module: object, inputs: int, outputs: int) -> None:
    if isinstance(module, nn.Module):
        with users_code(name), torch.no_grad():
            if copy.deepcopy(module).cpu()(torch.zeros(2, inputs)).shape == (2, outputs):
                return
    raise SmackdownError(f"{name} must give a torch module from (B, {inputs}) to (B, {outputs})")


def module_policy(
    rules: Named,
    module: nn.Module,
    *,
    symmetric: bool = False,
    greedy: bool = False,
    series: int | None = None,
) -> PlainPolicy:
    """A frozen copy of a torch module that gives each observation a score for each action.

    It plays by the softmax of the legal actions' scores, or if `greedy` by the best. With
    `symmetric`, the module is given observations with interchangeable ranks sorted. A plain
    `nn.Sequential` of `Linear`, `ReLU` and `Tanh` layers is stored as its weights. With `series`,
    the module is given the observations of such series. With a list of games, it is given a list's
    observations, and is a policy for any game.
    """
    rules = resolve_games(rules)
    if symmetric and isinstance(rules, GameList):
        raise SmackdownError(
            "each game of a list has its own interchangeable ranks: leave out symmetric"
        )
    _check_shape(
        "the module", module, observation_size(rules, checked_series(rules, series)), ACTIONS
    )
    return frozen_policy(
        rules, module, range(ACTIONS), greedy, "sorted" if symmetric else "raw", series
    )


def own_inputs(rules: Games) -> str:
    """What a user's `network` is given. A list's games have no interchangeable ranks in common."""
    return "sorted" if isinstance(rules, Rules) else "raw"


def frozen_policy(
    rules: Games,
    module: nn.Module,
    scores: Sequence[int],
    greedy: bool,
    inputs: str,
    series: int | None = None,
) -> PlainPolicy:
    """A copy that runs on NumPy if the module is a plain stack of layers, and else on torch.

    `scores` are its outputs for drawing, declaring and passing.
    """
    layers, activations = [], []
    for part in _in_order(module):
        if type(part) is nn.Linear:
            weight = part.weight.numpy(force=True).astype(np.float32)
            bias = np.zeros(len(weight)) if part.bias is None else part.bias.numpy(force=True)
            layers.append((weight, bias.astype(np.float32)))
            activations.append("identity")
        elif type(part) in _ACTIVATIONS and activations[-1:] == ["identity"]:
            activations[-1] = _ACTIVATIONS[type(part)]
        else:
            return _ModulePolicy(rules, module, scores, greedy, inputs, series)
    if activations[-1:] != ["identity"]:
        return _ModulePolicy(rules, module, scores, greedy, inputs, series)
    layers[-1] = layers[-1][0][list(scores)], layers[-1][1][list(scores)]
    return Network(rules, layers, greedy, inputs, activations[:-1], series)


def _in_order(module: nn.Module) -> Iterator[Any]:
    if type(module) is nn.Sequential:
        for part in module:
            yield from _in_order(part)
    else:
        yield module


def _inputs(
    rules: Games, module: nn.Module, observations: Observations, inputs: str | None = None
) -> Tensor:
    given = INPUTS[inputs or own_inputs(rules)](own_deck(rules), observations)
    return torch.from_numpy(given).to(next(module.parameters()).device)


class _ModulePolicy(PlainPolicy):
    pure = False

    def __init__(
        self,
        rules: Games,
        module: nn.Module,
        scores: Sequence[int],
        greedy: bool,
        inputs: str,
        series: int | None,
    ) -> None:
        self.made_for = rules if isinstance(rules, Rules) else None
        self.any_game, self.symmetric = self.made_for is None, inputs != "raw"
        self._rules, self._module, self._inputs = rules, copy.deepcopy(module).eval(), inputs
        self._scores, self._greedy, self.series = scores, greedy, series

    def declaring(self, observations: Observations) -> Any:
        with torch.no_grad(), users_code("the network"):
            inputs = _inputs(self._rules, self._module, observations, self._inputs)
            outputs = self._module(inputs).double()
        lead = outputs[:, self._scores[1]] - outputs[:, self._scores[2]]
        return (lead >= 0 if self._greedy else lead.sigmoid()).numpy(force=True)


def torch_state(module: nn.Module, optimizer: torch.optim.Optimizer) -> LearnerState:
    moments = optimizer.state_dict()["state"]
    return {"weights": module.state_dict(), "optimizer": moments, "rng": torch.get_rng_state()}


def _tensors(arrays: LearnerState) -> dict[str, Tensor]:
    return {name: torch.asarray(array, copy=True) for name, array in arrays.items()}


def restore_weights(module: nn.Module, weights: LearnerState) -> None:
    module.load_state_dict(_tensors(weights))


def restore_torch(module: nn.Module, optimizer: torch.optim.Optimizer, state: LearnerState) -> None:
    """Older checkpoints have arrays for tensors, and text for the optimiser's numbers."""
    restore_weights(module, state["weights"])
    moments = {int(index): _tensors(parts) for index, parts in state["optimizer"].items()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    torch.set_rng_state(torch.asarray(state["rng"], copy=True))


class TorchModel(Model):
    """At one game, the module sees interchangeable ranks sorted, and so is symmetric."""

    def __init__(self, settings: NetworkSettings, rng: np.random.Generator) -> None:
        assert settings.network is not None
        torch.manual_seed(int(rng.integers(1 << 63)))
        self._rules, device = settings.game, checked_device(settings.device)
        module = own_module(settings.network, observation_size(self._rules), OUTPUTS)
        self.module = module.to(device)
        self._weights = [it for it in self.module.parameters() if it.requires_grad]
        if not self._weights:
            raise SmackdownError(f"the network {settings.network} has no weights to learn")
        self._optimizer = torch.optim.Adam(self._weights)

    def predict(self, observations: Observations) -> Floats32:
        with torch.no_grad():
            outputs = self.module.eval()(_inputs(self._rules, self.module, observations))
        return np.ascontiguousarray(outputs.numpy(force=True))

    def forward(self, observations: Observations) -> tuple[Floats32, Backward]:
        outputs = self.module.train()(_inputs(self._rules, self.module, observations))

        def backward(slopes: Floats32) -> Any:
            given = torch.from_numpy(slopes).to(outputs.device)
            return torch.autograd.grad(outputs, self._weights, given, materialize_grads=True)

        return np.ascontiguousarray(outputs.numpy(force=True)), backward

    def step(self, gradient: Any, count: int, learning_rate: float) -> None:
        self.steps += 1
        for weights, part in zip(self._weights, gradient, strict=True):
            weights.grad = part / max(1, count)
        self._optimizer.param_groups[0]["lr"] = learning_rate
        self._optimizer.step()

    def move_to(self, other: "TorchModel", share: float = 1) -> None:
        theirs = other.module.state_dict()
        for name, own in self.module.state_dict().items():
            own.copy_(own.lerp(theirs[name], share) if own.is_floating_point() else theirs[name])

    def policy(self, greedy: bool = False) -> PlainPolicy:
        scores, inputs = (VALUE, DECLARING, PASSING), own_inputs(self._rules)
        return frozen_policy(self._rules, self.module, scores, greedy, inputs)

    def state(self) -> LearnerState:
        return torch_state(self.module, self._optimizer) | {"steps": self.steps}

    def restore(self, state: LearnerState) -> None:
        restore_torch(self.module, self._optimizer, state)
        self.steps = state["steps"]
