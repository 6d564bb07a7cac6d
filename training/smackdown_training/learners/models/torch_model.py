"""A torch module, the user's own or `gated`, as a `Model`. This needs the `train` extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from smackdown_agents.imports import imported
from smackdown_agents.network import INPUTS, Floats32
from smackdown_agents.one_hot_features import DECLARING, OUTPUTS, PASSING, VALUE
from smackdown_env.errors import SmackdownError, one_line, shown
from smackdown_env.game.observation import Observations
from smackdown_env.policies.border import call_users
from smackdown_env.policies.policy import PlainPolicy
from smackdown_training.learners.interface import LearnerState
from smackdown_training.learners.models.gated import Gated
from smackdown_training.learners.models.model import Backward, Model
from smackdown_training.learners.models.module_policy import ModulePolicy, as_tensor, check_shape
from smackdown_training.learners.models.optimizers import optimizers_for
from smackdown_training.settings.base import NetworkSettings
from smackdown_training.settings.fields import GATED


def checked_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).add(1).cpu().to(name).device
    except Exception as error:  # each backend has its own way to say that it is missing
        reason = one_line(error, 150)
        raise SmackdownError(f"torch cannot use the device {shown(name)} here: {reason}") from None


def own_module(spec: str, inputs: int, outputs: int, hidden: Sequence[int]) -> nn.Module:
    """What the setting `network` names, once it is seen to map `inputs` to `outputs`."""
    if spec == GATED:
        return Gated(inputs, outputs, hidden)
    name = f"the network {spec}({inputs}, {outputs})"
    module: nn.Module = call_users(name, imported(spec, "network"), inputs, outputs)
    check_shape(name, module, inputs, outputs)
    if any(map(nn.parameter.is_lazy, module.parameters())):
        with torch.no_grad():  # a lazy layer makes its weights when it is first called
            module(torch.zeros(2, inputs))
    return module


def torch_state(module: nn.Module, optimizer: torch.optim.Optimizer) -> LearnerState:
    moments = optimizer.state_dict()["state"]
    state = {"weights": module.state_dict(), "optimizer": moments, "rng": torch.get_rng_state()}
    device = next(module.parameters()).device
    if device.type in ("cuda", "mps"):  # what is sampled there comes from its own generator
        state[f"{device.type}_rng"] = getattr(torch, device.type).get_rng_state(device)
    return state


def _tensors(arrays: LearnerState) -> dict[str, Tensor]:
    return {name: torch.asarray(array, copy=True) for name, array in arrays.items()}


def restore_weights(module: nn.Module, weights: LearnerState) -> None:
    module.load_state_dict(_tensors(weights))


def _restore_moments(optimizer: torch.optim.Optimizer, stored: LearnerState) -> None:
    moments = {int(index): _tensors(parts) for index, parts in stored.items()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})


def restore_torch(module: nn.Module, optimizer: torch.optim.Optimizer, state: LearnerState) -> None:
    """Older checkpoints have arrays for tensors, and text for the optimiser's numbers."""
    restore_weights(module, state["weights"])
    _restore_moments(optimizer, state["optimizer"])
    torch.set_rng_state(torch.asarray(state["rng"], copy=True))
    device = next(module.parameters()).device
    if (own := state.get(f"{device.type}_rng")) is not None:  # it may have begun on another device
        getattr(torch, device.type).set_rng_state(own, device)


class MixedPrecision(nn.Module):
    """`module`, with its products of matrices in bfloat16. Its weights stay as they are."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, inputs: Tensor) -> Tensor:
        with torch.autocast(inputs.device.type, torch.bfloat16):
            outputs: Tensor = self.module(inputs)
        return outputs.to(inputs.dtype)


class TorchModel(Model):
    """At one game, the module sees interchangeable ranks sorted, and so is symmetric. A list's
    games have no such ranks in common."""

    def __init__(self, settings: NetworkSettings, rng: np.random.Generator) -> None:
        assert settings.network is not None
        torch.manual_seed(int(rng.integers(1 << 63)))
        self._task, device = settings.task, checked_device(settings.device)
        self._inputs = "sorted" if self._task.game else "raw"
        sizes = self._task.observation_size, OUTPUTS, settings.hidden
        self.module = own_module(settings.network, *sizes).to(device)
        # It learns in the chosen precision. What is graded and saved is always `module` itself.
        mixed = settings.precision == "bfloat16"
        self._learning = MixedPrecision(self.module) if mixed else self.module
        self._weights = [it for it in self.module.parameters() if it.requires_grad]
        if not self._weights:
            raise SmackdownError(f"the network {settings.network} has no weights to learn")
        self._optimizers = optimizers_for(settings.optimizer, self.module)

    def _given(self, observations: Observations) -> Tensor:
        return as_tensor(self.module, INPUTS[self._inputs](self._task.games[0].deck, observations))

    def predict(self, observations: Observations) -> Floats32:
        with torch.no_grad():
            outputs = self._learning.eval()(self._given(observations))
        return np.ascontiguousarray(outputs.numpy(force=True))

    def outputs(self, observations: Observations) -> Any:
        """In training mode, as a tensor that autograd follows."""
        return self._learning.train()(self._given(observations))

    def forward(self, observations: Observations) -> tuple[Floats32, Backward]:
        outputs = self.outputs(observations)

        def backward(slopes: Floats32) -> Any:
            given = torch.from_numpy(slopes).to(outputs.device)
            return torch.autograd.grad(outputs, self._weights, given, materialize_grads=True)

        return np.ascontiguousarray(outputs.numpy(force=True)), backward

    def step(self, gradient: Any, count: int, learning_rate: float) -> None:
        for weights, part in zip(self._weights, gradient, strict=True):
            weights.grad = part / max(1, count)
        self.descend(learning_rate)

    def descend(self, learning_rate: float) -> None:
        """One step on the gradient that the weights have gathered, which it then clears."""
        self.steps += 1
        for optimizer in self._optimizers.values():
            optimizer.param_groups[0]["lr"] = learning_rate
            optimizer.step()
            optimizer.zero_grad()

    def move_to(self, other: "TorchModel", share: float = 1) -> None:
        theirs = other.module.state_dict()
        for name, own in self.module.state_dict().items():
            own.copy_(own.lerp(theirs[name], share) if own.is_floating_point() else theirs[name])

    def policy(self, greedy: bool = False) -> PlainPolicy:
        return self._live(self.module, greedy).frozen()

    def player(self, greedy: bool = False) -> PlainPolicy:
        return self._live(self._learning, greedy).unchecked()

    def _live(self, module: nn.Module, greedy: bool) -> ModulePolicy:
        by_action = VALUE, DECLARING, PASSING  # nothing reads the score of a draw
        return ModulePolicy(self._task, module, by_action, greedy, self._inputs)

    def state(self) -> LearnerState:
        state = torch_state(self.module, self._optimizers["adam"]) | {"steps": self.steps}
        muon = self._optimizers.get("muon")
        return state | ({"muon": muon.state_dict()["state"]} if muon else {})

    def restore(self, state: LearnerState) -> None:
        restore_torch(self.module, self._optimizers["adam"], state)
        if muon := self._optimizers.get("muon"):
            _restore_moments(muon, state["muon"])
        self.steps = state["steps"]
