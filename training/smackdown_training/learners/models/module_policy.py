"""A torch module as a policy, and as one that can be stored. This needs the `train` extra."""

import copy
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.modules import module as torch_modules
from torch.overrides import TorchFunctionMode

from smackdown_agents.graph import Exportable, Graph
from smackdown_agents.network import Floats32, Network, chances_from
from smackdown_agents.onnx_runtime import MOST_ROWS, GraphError
from smackdown_agents.storable import exported
from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import ACTIONS
from smackdown_env.game.choices import assorted_choices
from smackdown_env.game.observation import Observations
from smackdown_env.game.task import Named, Task
from smackdown_env.policies.border import users_code
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.storage import Arrays
from smackdown_training.learners.models.export import export

_ACTIVATIONS = {nn.ReLU: "relu", nn.Tanh: "tanh"}
_ROUNDING = 1e-4  # in a chance: torch, NumPy and onnxruntime each round in their own way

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
            twin = _copy_of(module).cpu().eval()
            if all(twin(torch.zeros(rows, inputs)).shape == (rows, outputs) for rows in (2, 1)):
                return
    raise SmackdownError(
        f"{name} must give a torch module from (B, {inputs}) to (B, {outputs}), even where B is 1"
    )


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
    `nn.Sequential` is stored as its weights, and any other module as an ONNX graph.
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


def as_tensor(module: nn.Module, inputs: Floats32) -> Tensor:
    device = next((it.device for it in chain(module.parameters(), module.buffers())), None)
    return torch.from_numpy(inputs).to(device, torch.get_default_dtype())


class ModulePolicy(Exportable):
    """It plays by `module`, whose outputs for drawing, declaring and passing are at `order`."""

    def __init__(
        self, task: Task, module: nn.Module, order: Sequence[int], greedy: bool, inputs: str
    ) -> None:
        super().__init__(task, greedy, inputs)
        self.module, self._task, self._order = module, task, list(order)
        self._graph: Graph | GraphError | None = None

    def outputs(self, observations: Observations) -> Any:
        return self.module(as_tensor(self.module, self.inputs_from(observations)))

    def stack(self) -> Sequence[nn.Module]:
        """The modules that `outputs` seems to apply to its inputs, one after another."""
        return [self.module]

    def scores(self, observations: Observations) -> NDArray[np.float64]:
        with torch.no_grad(), users_code("the network"):
            outputs: Tensor = self.outputs(observations).cpu().double()  # MPS has no float64
        return outputs.numpy()[:, self._order]

    def unchecked(self) -> PlainPolicy:
        """A copy that runs on NumPy if the module looks like a plain stack, and else on torch."""
        return self._as_network() or self._twin()

    def frozen(self) -> PlainPolicy:
        """Such a copy, once it is seen to play as the module does, so that it may be stored."""
        seen = _some_choices(self._task)
        modes = [(it, it.training) for it in self.module.modules()]
        try:
            self.module.eval()
            scores, apart = self.scores(seen), self.scores(seen[:3])
        finally:
            for part, mode in modes:
                part.training = mode
        if not _agree(scores[:3], apart):
            raise SmackdownError(
                "the network gave two answers for one observation: it must not be random in eval "
                "mode, nor use the rest of its batch, as attention does without batch_first=True"
            )
        if (network := self._as_network()) and _agree(scores, network.scores(seen)):
            return network
        if not _agree(scores, (twin := self._twin()).scores(seen)):
            raise SmackdownError(
                "a copy of the network gives other answers than the network: it must not rely on "
                "a hook that a copy lacks"
            )
        return exported(twin, self._task) if twin._uses_weights_of(self.module, seen) else twin

    def _uses_weights_of(self, other: nn.Module, observations: Observations) -> bool:
        """A hook or a replaced `forward` can close over them, and then a copy is not frozen."""
        weights = [it for it in other.parameters() if it.requires_grad]
        with torch.enable_grad(), users_code("the network"):
            total = self.outputs(observations).sum()
            if not (weights and total.requires_grad):
                return False
            slopes = torch.autograd.grad(total, weights, allow_unused=True)
        return any(it is not None for it in slopes)

    def graph(self) -> Graph:
        """An export takes a second or more, so its outcome is kept, even if that is a failure."""
        try:
            self._graph = self._graph or self._exported()
        except GraphError as error:
            self._graph = GraphError(str(error))
        if isinstance(self._graph, GraphError):
            raise self._graph
        return self._graph

    def _exported(self) -> Graph:
        if _has_global_hooks():
            raise GraphError("a global hook would act on the modules that we put round it")
        seen = np.resize(_some_choices(self._task), (MOST_ROWS, self._task.observation_size))
        example = torch.tensor(self.inputs_from(seen[:7]))
        runner = export(self._twin().stack(), self._order, example)
        graph = Graph(self._task, runner, self.greedy, self.inputs)
        for batch in (seen[:1], seen[1:3], seen[3:36], seen):
            if not _agree(self.scores(batch), runner(self.inputs_from(batch))):
                raise GraphError("its graph gives other answers than it does")
        return graph

    def weights(self) -> Arrays:
        """NumPy has no bfloat16."""
        return {
            name: (it.float() if it.dtype == torch.bfloat16 else it).numpy(force=True)
            for name, it in self.module.state_dict().items()
            if isinstance(it, Tensor)
        }

    def with_weights(self, weights: Arrays) -> Self:
        twin = self._twin()
        tensors = {name: torch.tensor(it) for name, it in weights.items()}
        twin.module.load_state_dict(twin.module.state_dict() | tensors)
        return twin

    def _twin(self) -> Self:
        twin = copy.copy(self)
        with users_code("copying the network"):
            twin.module, twin._graph = _copy_of(self.module).eval(), None
        return twin

    def _as_network(self) -> Network | None:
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
        layers[-1] = layers[-1][0][self._order], layers[-1][1][self._order]
        return Network(self._task, layers, self.greedy, self.inputs, activations[:-1])


def _agree(scores: NDArray[Any], others: NDArray[Any]) -> bool:
    """Chances are compared even if it is greedy, since rounding may tip a near tie either way.
    Where `scores` has NaN they agree: weights that have gone wrong have an error of their own."""
    chances = chances_from(scores)
    near = np.abs(chances - chances_from(others)) <= _ROUNDING
    return bool((near | np.isnan(chances)).all())


def _in_order(modules: Any) -> Iterator[Any]:
    for part in modules:
        yield from _in_order(part) if type(part) is nn.Sequential else [part]


def _is_altered(part: nn.Module) -> bool:
    """Whether it has a hook, or a method in place of its class's. Either may act only on rare
    hands, which no sample would show. Torch has no public way to ask for hooks."""
    return bool(
        part._forward_hooks
        or part._forward_pre_hooks
        or _has_global_hooks()
        or vars(part).keys() & {"forward", "_call_impl"}
    )


def _has_global_hooks() -> bool:
    return bool(torch_modules._global_forward_hooks or torch_modules._global_forward_pre_hooks)


@lru_cache(maxsize=16)
def _some_choices(task: Task) -> Observations:
    return np.vstack([task.encoding.fill(it, assorted_choices(it)) for it in task.games[:3]])
