"""Running an ONNX graph that we do not trust. It can read no file, and its memory is capped."""

import threading
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np

from smackdown_agents.network import Floats32
from smackdown_env.errors import SmackdownError, one_line
from smackdown_env.game.actions import ACTIONS

MOST_BYTES = 100_000_000
MOST_ROWS = 512  # in one run, so that the cap on memory is a megabyte for each
_MEMORY = 512_000_000
_TRIAL_SECONDS = 10
_LOOPS = ("Loop", "Scan", "SequenceMap")
_FLOATS = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(float16)": np.float16}


class GraphError(SmackdownError):
    """The graph is damaged, unsafe, or not from observations to three logits."""


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise GraphError(f"it has {size / 1e6:,.0f} MB, over the limit of {MOST_BYTES / 1e6:g} MB")


class Runner:
    """A graph from `(B, width)` inputs to `(B, 3)` scores. Making one checks it, and tries it."""

    def __init__(self, content: bytes) -> None:
        check_size(len(content))
        self.content = _checked(content)
        try:
            inputs = [(it.name, it.shape, it.type) for it in self._session.get_inputs()]
        except UnicodeDecodeError:
            raise GraphError("it is damaged") from None
        outputs = self._session.get_outputs()
        if len(inputs) != 1 or len(outputs) != 1:
            raise GraphError(
                f"it must have one input and one output, not {len(inputs)} and {len(outputs)}"
            )
        self._input, shape, kind = inputs[0]
        if len(shape) != 2 or not isinstance(shape[1], int) or kind not in _FLOATS:
            raise GraphError(f"its input must be (B, D) floats, not {kind} of shape {shape}")
        if isinstance(shape[0], int):
            raise GraphError(
                f"it takes only batches of {shape[0]}: leave that size free, as torch.onnx.export "
                "does with dynamic_shapes=({0: 'batch'},)"
            )
        if not 0 < shape[1] <= 10_000:
            raise GraphError(f"it reads {shape[1]:,} numbers, and no observation has so many")
        self.width: int = shape[1]
        self._float: Any = _FLOATS[kind]
        self._try()

    def _try(self) -> None:
        options = _runtime().RunOptions()
        clock = threading.Timer(_TRIAL_SECONDS, setattr, (options, "terminate", True))
        clock.start()
        try:
            self._run(np.zeros((2, self.width), np.float32), options)
        except GraphError:
            if options.terminate:
                raise GraphError(f"it took over {_TRIAL_SECONDS} s for two rows") from None
            raise
        finally:
            clock.cancel()

    def __call__(self, inputs: Floats32) -> Floats32:
        starts = range(0, len(inputs), MOST_ROWS)
        return np.concatenate([self._run(inputs[at : at + MOST_ROWS]) for at in starts])

    def _run(self, inputs: Floats32, options: Any = None) -> Floats32:
        given = {self._input: np.ascontiguousarray(inputs, self._float)}
        try:
            (scores,) = self._session.run(None, given, options)
        except Exception as error:  # the runtime's errors have no class in common
            if "Available memory" in str(error):
                raise GraphError(f"it needs over {_MEMORY / 1e6:g} MB to run") from None
            raise GraphError(f"it failed as it ran: {one_line(error, 200)}") from None
        if not isinstance(scores, np.ndarray) or scores.dtype.kind != "f":
            raise GraphError("its output is not an array of floats")
        if scores.shape != (len(inputs), ACTIONS):
            raise GraphError(
                f"it gave shape {scores.shape} for {len(inputs)} observations, but must give each "
                "three logits: for draw, declare and pass"
            )
        return scores

    @cached_property
    def _session(self) -> Any:
        runtime = _runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # a session with threads crashes a forked process
        options.log_severity_level = 4  # we report its errors ourselves
        options.enable_mem_pattern = False  # it would keep a plan for every size of batch
        options.add_session_config_entry("session.load_model_format", "ONNX")
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        try:
            # Folding constants would compute outside the cap on memory.
            return runtime.InferenceSession(
                self.content,
                options,
                providers=["CPUExecutionProvider"],
                enable_fallback=False,  # it would print each error, and try again
                disabled_optimizers=["ConstantFolding"],
            )
        except Exception as error:
            raise GraphError(f"onnxruntime cannot open it: {one_line(error, 200)}") from None

    def __getstate__(self) -> dict[str, Any]:
        """A session cannot be pickled or copied, so a copy opens its own."""
        return {name: it for name, it in vars(self).items() if name != "_session"}


@cache
def _runtime() -> Any:
    import onnxruntime as runtime

    memory = runtime.OrtMemoryInfo(
        "Cpu", runtime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, runtime.OrtMemType.DEFAULT
    )
    runtime.create_and_register_allocator(memory, runtime.OrtArenaCfg({"max_mem": _MEMORY}))
    return runtime


def _checked(content: bytes) -> bytes:
    """The same graph without its metadata, which can have its author's paths."""
    try:
        import onnx
        from google.protobuf.message import DecodeError

        _runtime()
    except ImportError:
        raise SmackdownError(
            "an ONNX graph needs onnx and onnxruntime, which are not installed here: "
            "pip install onnx onnxruntime, on a Python for which they have wheels"
        ) from None
    try:
        model = onnx.ModelProto.FromString(content)
    except DecodeError:
        raise GraphError("it is not an ONNX graph, or is damaged or cut short") from None
    model.DiscardUnknownFields()
    for part in _parts_of(model):
        if isinstance(part, onnx.TensorProto) and (part.data_location or part.external_data):
            raise GraphError(
                "its weights are in another file, which we never read: give torch.onnx.export "
                "external_data=False, and dynamic_shapes=({0: 'batch'},) for any size of batch"
            )
        if isinstance(part, onnx.FunctionProto | onnx.SparseTensorProto):  # either can grow vast
            raise GraphError("it has functions or sparse tensors, which we do not run")
        if isinstance(part, onnx.NodeProto):
            if part.op_type in _LOOPS:
                raise GraphError(f"it has a {part.op_type}, which might never end: unroll it")
            if part.domain not in ("", "ai.onnx"):
                raise GraphError(f"it has an operator of {part.domain!r:.60}, not of standard ONNX")
        for name in set(part.DESCRIPTOR.fields_by_name) & {"doc_string", "metadata_props"}:
            part.ClearField(name)
    return bytes(model.SerializeToString())


def _parts_of(message: Any) -> Iterator[Any]:
    """A protobuf message and all those within it, and so the nodes of subgraphs too."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _parts_of(part)
