"""A torch module as a policy, and as one that can be stored. This needs the `train` extra."""

import copy
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules import module as torch_modules
from torch.overrides import TorchFunctionMode

from smackdown_agents.network import INPUTS, Network
from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import ACTIONS
from smackdown_env.game.choices import assorted_choices
from smackdown_env.game.observation import Observations
from smackdown_env.game.task import Named, Task
from smackdown_env.policies.border import users_code
from smackdown_env.policies.policy import PlainPolicy

_ACTIVATIONS = {nn.ReLU: "relu", nn.Tanh: "tanh"}
_ROUNDING = 1e-5  # NumPy and torch round differently, and the more so the larger the scores

Module = TypeVar("Module", bound=nn.Module)


class _Detaching(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))


def _copy_of(module: Module) -> Module:
    """`deepcopy` alone refuses a module that keeps a computed tensor, as a pruned one does."""
    with _Detaching():
        return copy.deepcopy(module)


def check_shape(name: str, module: object, inputs: int, outputs: int) -> None:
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
    task = Task.of(rules, series=series)
    if symmetric and not task.game:
        raise SmackdownError(
            "each game of a list has its own interchangeable ranks: leave out symmetric"
        )
    check_shape("the module", module, task.observation_size, ACTIONS)
    inputs = "sorted" if symmetric else "raw"
    return ModulePolicy(task, module, range(ACTIONS), greedy, inputs).frozen()


def as_inputs(task: Task, module: nn.Module, observations: Observations, inputs: str) -> Tensor:
    given = INPUTS[inputs](task.games[0].deck, observations)
    return torch.from_numpy(given).to(next(module.parameters()).device, torch.get_default_dtype())


class ModulePolicy(PlainPolicy):
    """It plays by `module`, whose outputs for drawing, declaring and passing are `scores`."""

    pure = False

    def __init__(
        self, task: Task, module: nn.Module, scores: Sequence[int], greedy: bool, inputs: str
    ) -> None:
        self.made_for, self.encoding, self.symmetric = task.game, task.encoding, inputs != "raw"
        self.module, self._task, self._inputs = module, task, inputs
        self._scores, self._greedy = scores, greedy

    def outputs(self, observations: Observations) -> Any:
        return self.module(as_inputs(self._task, self.module, observations, self._inputs))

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
        seen = _some_choices(self._task)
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
        return Network(self._task, layers, greedy, self._inputs, activations[:-1])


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
def _some_choices(task: Task) -> Observations:
    return np.vstack([task.encoding.fill(it, assorted_choices(it)) for it in task.games[:3]])
