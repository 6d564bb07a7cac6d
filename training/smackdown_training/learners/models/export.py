"""From a torch module to an ONNX graph. This needs the `train` extra."""

import io
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout

import torch
from torch import Tensor, nn

from smackdown_agents.imports import require_extra
from smackdown_agents.onnx_runtime import MOST_ROWS, GraphError, Runner, check_size
from smackdown_env.errors import one_line


class _InOrder(nn.Module):
    """Some modules in turn, and then their outputs in the order of the actions."""

    def __init__(self, stack: Sequence[nn.Module], order: Sequence[int]) -> None:
        super().__init__()
        self.stack, self.order = nn.Sequential(*stack), list(order)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.stack(inputs)
        return outputs[:, self.order].float()


def export(stack: Sequence[nn.Module], order: Sequence[int], example: Tensor) -> Runner:
    """It moves the modules to the CPU, so give it copies. A failure is a GraphError."""
    require_extra("train", "storing a torch module")
    module = _InOrder(stack, order).cpu().eval()
    check_size(sum(it.nbytes for it in module.parameters()))
    # In one step, torch would settle for a graph that takes only some sizes of batch.
    any_batch = ({0: torch.export.Dim("batch", max=MOST_ROWS)},)
    try:
        with _quietly(), torch.no_grad():
            program = torch.export.export(module, (example,), dynamic_shapes=any_batch)
            graph = torch.onnx.export(program, dynamo=True, verbose=False)
    except Exception as error:  # it runs the user's code, on tensors that have no values
        while error.__cause__ and isinstance(error, torch.onnx.OnnxExporterError):
            error = error.__cause__  # type: ignore[assignment]
        first_line = one_line(Exception(str(error).strip().partition("\n")[0]), 200)
        raise GraphError(f"torch cannot export it ({first_line})") from None
    assert graph is not None
    return Runner(graph.model_proto.SerializeToString())


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter speaks of its own insides, and prints a whole graph when it fails."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            yield
    finally:
        logging.disable(level)
