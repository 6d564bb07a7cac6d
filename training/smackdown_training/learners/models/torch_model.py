"""The user's own torch module as a `Model`, and as a policy. This needs the `train` extra."""

import copy
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules import module as torch_modules
from torch.overrides import TorchFunctionMode

from smackdown_agents.imports import imported
from smackdown_agents.network import INPUTS, Floats32, Network, own_deck
from smackdown_agents.one_hot_features import DECLARING, OUTPUTS, PASSING, VALUE
from smackdown_env.errors import SmackdownError, one_line, shown
from smackdown_env.game.actions import ACTIONS
from smackdown_env.game.any_game import for_any_game
from smackdown_env.game.choices import assorted_choices
from smackdown_env.game.lists import GameList, Games, Named, each_game, resolve_games
from smackdown_env.game.observation import Observations, observation_size
from smackdown_env.game.rules import Rules
from smackdown_env.game.series import checked_series, first_memory
from smackdown_env.policies.border import call_users, users_code
from smackdown_env.policies.policy import PlainPolicy
from smackdown_training.learners.interface import LearnerState
from smackdown_training.learners.models.model import Backward, Model
from smackdown_training.settings.base import NetworkSettings

_ACTIVATIONS = {nn.ReLU: "relu", nn.Tanh: "tanh"}
_ROUNDING = 1e-5  # NumPy and torch round differently, and the more so the larger the scores

Module = TypeVar("Module", bound=nn.Module)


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


class _Detaching(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))


def _copy_of(module: Module) -> Module:
    """`deepcopy` alone refuses a module that keeps a computed tensor, as a pruned one does."""
    with _Detaching():
        return copy.deepcopy(module)


def _check_shape(name: str, module: object, inputs: int, outputs: int) -> None:
    if isinstance(module, nn.Module):
        with users_code(name), torch.no_grad():
            if _copy_of(module).cpu()(torch.zeros(2, inputs)).shape == (2, outputs):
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
    `nn.Sequential` of `Linear`, `ReLU` and `Tanh` layers, with no hooks, is stored as its weights.
    With `series`, the module is given the observations of such series. With a list of games, it is
    given a list's observations, and is a policy for any game.
    """
    rules = resolve_games(rules)
    if symmetric and isinstance(rules, GameList):
        raise SmackdownError(
            "each game of a list has its own interchangeable ranks: leave out symmetric"
        )
    _check_shape(
        "the module", module, observation_size(rules, checked_series(rules, series)), ACTIONS
    )
    inputs = "sorted" if symmetric else "raw"
    return ModulePolicy(rules, module, range(ACTIONS), greedy, inputs, series).frozen()


def own_inputs(rules: Games) -> str:
    """What a user's `network` is given. A list's games have no interchangeable ranks in common."""
    return "sorted" if isinstance(rules, Rules) else "raw"


def _inputs(
    rules: Games, module: nn.Module, observations: Observations, inputs: str | None = None
) -> Tensor:
    given = INPUTS[inputs or own_inputs(rules)](own_deck(rules), observations)
    return torch.from_numpy(given).to(next(module.parameters()).device, torch.get_default_dtype())


class ModulePolicy(PlainPolicy):
    """It plays by `module`, whose outputs for drawing, declaring and passing are `scores`."""

    pure = False

    def __init__(
        self,
        rules: Games,
        module: nn.Module,
        scores: Sequence[int],
        greedy: bool,
        inputs: str,
        series: int | None = None,
    ) -> None:
        self.made_for = rules if isinstance(rules, Rules) else None
        self.any_game, self.symmetric = self.made_for is None, inputs != "raw"
        self.module, self._rules, self._inputs = module, rules, inputs
        self._scores, self._greedy, self.series = scores, greedy, series

    def outputs(self, observations: Observations) -> Any:
        return self.module(_inputs(self._rules, self.module, observations, self._inputs))

    def stack(self) -> Sequence[nn.Module]:
        """The modules that `outputs` seems to apply, one after another."""
        return [self.module]

    def declaring(self, observations: Observations) -> Any:
        lead = _lead(self._two_scores(observations))
        return (lead >= 0 if self._greedy else lead.sigmoid()).numpy()

    def _two_scores(self, observations: Observations) -> Tensor:
        with torch.no_grad(), users_code("the network"):
            outputs: Tensor = self.outputs(observations).cpu().double()  # MPS has no float64
        return outputs[:, list(self._scores[1:])]

    def unchecked(self) -> PlainPolicy:
        """A copy that runs on NumPy if the module looks like a plain stack, and else on torch."""
        return self._as_network(self._greedy) or self._twin()

    def frozen(self) -> PlainPolicy:
        """Such a copy, once it is seen to play as the module does, so that it may be stored.

        Chances are compared even if it is greedy, since rounding may tip a near tie either way.
        """
        seen = _some_choices(self._rules, self.series)
        modes = [(it, it.training) for it in self.module.modules()]
        try:
            self.module.eval()
            scores = self._two_scores(seen)
        finally:
            for part, mode in modes:
                part.training = mode

        def differs(chances: Any) -> bool:
            """NaN does not: weights that have gone wrong have an error of their own."""
            misses = (torch.asarray(chances) - _lead(scores).sigmoid()).abs()
            return bool((misses > _ROUNDING * (10 + scores.abs().sum(1))).any())

        if (network := self._as_network(greedy=False)) and not differs(network.declaring(seen)):
            network.greedy = self._greedy
            return network
        twin = self._twin()
        if differs(_lead(twin._two_scores(seen)).sigmoid()):
            raise SmackdownError(
                "a copy of the network gives other answers than the network: it must not be random "
                "in eval mode, nor rely on a hook that a copy lacks"
            )
        return twin

    def _twin(self) -> "ModulePolicy":
        twin = copy.copy(self)
        with users_code("copying the network"):
            twin.module = _copy_of(self.module).eval()
        return twin

    def _as_network(self, greedy: bool) -> Network | None:
        if any(map(_is_altered, self.module.modules())):
            return None
        layers, activations = [], []
        for part in _in_order(self.stack()):
            if type(part) is nn.Linear and all(
                type(it) is nn.Parameter for it in part.parameters()
            ):
                weight = part.weight.float().numpy(force=True).copy()
                bias = torch.zeros(len(weight)) if part.bias is None else part.bias
                layers.append((weight, bias.float().numpy(force=True).copy()))
                activations.append("identity")
            elif type(part) in _ACTIVATIONS and activations[-1:] == ["identity"]:
                activations[-1] = _ACTIVATIONS[type(part)]
            else:
                return None
        if activations[-1:] != ["identity"]:
            return None
        layers[-1] = layers[-1][0][list(self._scores)], layers[-1][1][list(self._scores)]
        return Network(self._rules, layers, greedy, self._inputs, activations[:-1], self.series)


def _lead(scores: Tensor) -> Tensor:
    return scores[:, 0] - scores[:, 1]


def _in_order(modules: Any) -> Iterator[Any]:
    for part in modules:
        yield from _in_order(part) if type(part) is nn.Sequential else [part]


def _is_altered(part: nn.Module) -> bool:
    """Whether it has a hook, or a method in place of its class's. Either may act only on rare
    hands, which no sample would show. Torch has no public way to ask for hooks."""
    return bool(
        part._forward_hooks
        or part._forward_pre_hooks
        or torch_modules._global_forward_hooks
        or torch_modules._global_forward_pre_hooks
        or vars(part).keys() & {"forward", "_call_impl"}
    )


@lru_cache(maxsize=16)
def _some_choices(rules: Games, series: int | None) -> Observations:
    if isinstance(rules, GameList):
        return np.vstack([for_any_game(it, assorted_choices(it)) for it in each_game(rules)[:3]])
    seen = assorted_choices(rules)
    return np.hstack([seen, np.tile(first_memory(), (len(seen), 1))]) if series else seen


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


def restore_torch(module: nn.Module, optimizer: torch.optim.Optimizer, state: LearnerState) -> None:
    """Older checkpoints have arrays for tensors, and text for the optimiser's numbers."""
    restore_weights(module, state["weights"])
    moments = {int(index): _tensors(parts) for index, parts in state["optimizer"].items()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    torch.set_rng_state(torch.asarray(state["rng"], copy=True))
    device = next(module.parameters()).device
    if (own := state.get(f"{device.type}_rng")) is not None:  # it may have begun on another device
        getattr(torch, device.type).set_rng_state(own, device)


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
        return self._live(greedy).frozen()

    def player(self, greedy: bool = False) -> PlainPolicy:
        return self._live(greedy).unchecked()

    def _live(self, greedy: bool) -> ModulePolicy:
        scores, inputs = (VALUE, DECLARING, PASSING), own_inputs(self._rules)
        return ModulePolicy(self._rules, self.module, scores, greedy, inputs)

    def state(self) -> LearnerState:
        return torch_state(self.module, self._optimizer) | {"steps": self.steps}

    def restore(self, state: LearnerState) -> None:
        restore_torch(self.module, self._optimizer, state)
        self.steps = state["steps"]
