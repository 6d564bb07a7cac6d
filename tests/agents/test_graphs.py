"""ONNX graphs, written by hand: what they play, and which are refused."""

import copy
import multiprocessing
import pickle

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from onnx import TensorProto, helper, numpy_helper

import smackdown_env as sd
from smackdown_agents import load, save
from smackdown_agents.onnx_runtime import GraphError, Runner
from smackdown_env.solver import exploitability
from smackdown_training import evaluate
from support import python

node = helper.make_node
LINEAR = [node("MatMul", ["x", "w"], ["y"])]


def weights(width):
    return np.random.default_rng(0).normal(size=(width, 3)).astype(np.float32)


def value(name, *shape, kind=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, kind, shape or None)


def model(nodes=LINEAR, width=28, batch="B", outputs=("y",), **constants):
    constants = {"w": weights(width)} | constants
    tensors = [numpy_helper.from_array(np.asarray(it), name) for name, it in constants.items()]
    graph = helper.make_graph(
        nodes, "net", [value("x", batch, width)], list(map(value, outputs)), tensors
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)


@pytest.fixture
def written(tmp_path):
    def write(made, name="agent.onnx"):
        (tmp_path / name).write_bytes(made.SerializeToString())
        return tmp_path / name

    return write


def in_numpy(width, **attributes):
    def policy(observations, masks):
        odds = np.exp(observations.astype(float) @ weights(width)) * masks
        return odds / odds.sum(axis=1, keepdims=True)

    vars(policy).update(attributes)
    return policy


@pytest.mark.parametrize("rules", ["tiny", "test:3"])
@pytest.mark.parametrize("any_game", [False, True])
def test_a_bare_graph_has_the_figure_of_its_sums(written, tmp_path, rules, any_game):
    width = sd.observation_size("test") if any_game else 28
    path = written(model(width=width), "Agent.ONNX")
    expected = pytest.approx(exploitability(rules, in_numpy(width, any_game=any_game)), abs=1e-5)
    assert (
        evaluate(rules, str(path), **{"deals": 99} if rules == "tiny" else {}).exploitability
        == expected
    )
    save(load(path, rules), tmp_path / "saved", rules)
    assert exploitability(rules, load(tmp_path / "saved", rules)) == expected


def test_a_bare_graph_can_read_a_series(written):
    width = sd.observation_size("trap", 5)
    graph, function = load(written(model(width=width))), in_numpy(width, series=True)
    options = {"series": 5, "episodes": 40, "against": "eager", "exact": False}
    ours, theirs = (evaluate("trap", it, **options).regrets["eager"] for it in (graph, function))
    assert ours == theirs
    assert "as a first one" in evaluate("trap", graph, deals=99, exact=False).notes[0]


def test_a_graph_of_another_width_is_refused(written):
    with pytest.raises(sd.SmackdownError, match=r"reads 28 numbers, but .* trap.* has 27"):
        load(written(model()), "trap")


@pytest.mark.parametrize(
    "last",
    [
        [node("ReduceMean", ["z", "rows"], ["mean"]), node("Sub", ["z", "mean"], ["y"])],
        [node("RandomNormalLike", ["z"], ["noise"]), node("Add", ["z", "noise"], ["y"])],
    ],
)
def test_a_graph_that_is_no_function_gets_no_exact_figure(written, last):
    path = written(model([node("MatMul", ["x", "w"], ["z"]), *last], rows=[0]))
    with pytest.raises(sd.SmackdownError, match="not a function of the observation"):
        exploitability("tiny", load(path))


def with_outside_weights():
    made = model()
    (tensor,) = made.graph.initializer
    onnx.external_data_helper.set_external_data(tensor, "weights.bin")
    tensor.ClearField("raw_data")
    return made


def within_an_if(made):
    branch = helper.make_graph(made.graph.node, "branch", [], [value("y")], made.graph.initializer)
    return model([node("If", ["yes"], ["y"], then_branch=branch, else_branch=branch)], yes=True)


def with_a_function():
    made = model()
    made.functions.append(helper.make_function("", "Mine", ["x"], ["y"], [], []))
    return made


FILLING = [
    node("ConstantOfShape", ["size"], ["zeros"]),
    node("ReduceSum", ["zeros"], ["zero"], keepdims=0),
    node("MatMul", ["x", "w"], ["z"]),
    node("Add", ["z", "zero"], ["y"]),
]
REFUSED = {
    "external_data=False": with_outside_weights(),
    "in another file": within_an_if(with_outside_weights()),
    "has a Loop": model([node("Loop", ["", ""], ["y"])]),
    "has a Scan": within_an_if(model([node("Scan", ["x"], ["y"])])),
    "'com.microsoft', not of standard": model([node("Gelu", ["x"], ["y"], domain="com.microsoft")]),
    "has functions": with_a_function(),
    "needs over 512 MB": model(FILLING, size=[200_000_000]),
    "dynamic_shapes": model(batch=1),
    r"shape \(2, 2\) .* three logits": model(w=weights(28)[:, :2]),
    "one input and one output": model([*LINEAR, node("Neg", ["y"], ["v"])], outputs="yv"),
    "cannot open it": model([node("NoSuchThing", ["x"], ["y"])]),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_graph_is_not_trusted(written, tmp_path, monkeypatch, reason):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights.bin").write_bytes(weights(28).tobytes())
    with pytest.raises(sd.SmackdownError, match=rf"agent.onnx has a graph that .*{reason}"):
        load(written(REFUSED[reason]), "tiny")


def test_a_graph_in_a_policy_file_is_not_trusted_either(written, tmp_path):
    policy = load(written(model()), "tiny")
    policy.runner.content = with_outside_weights().SerializeToString()
    save(policy, tmp_path / "saved", "tiny")
    with pytest.raises(sd.SmackdownError, match=r"saved has a graph that .* in another file"):
        load(tmp_path / "saved")


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.onnx").open("wb") as file:
        file.truncate(50_000_000_000)
    with pytest.raises(sd.SmackdownError, match="50,000 MB, over the limit of 100 MB"):
        load(tmp_path / "big.onnx")


@settings(max_examples=150)
@given(some.data())
def test_a_damaged_graph_is_refused_or_still_runs(data):
    content = bytearray(model(width=4).SerializeToString())
    content[data.draw(some.integers(0, len(content) - 1))] = data.draw(some.integers(0, 255))
    try:
        runner = Runner(bytes(content[: data.draw(some.none() | some.integers(0, len(content)))]))
    except GraphError as error:
        assert "\n" not in str(error) and len(str(error)) < 300
    else:
        assert runner(np.zeros((2, runner.width), np.float32)).shape == (2, 3)


def test_a_graph_is_copied_pickled_and_forked(written):
    policy, seen = load(written(model()), "tiny"), np.eye(28, dtype=np.float32)
    answers = policy.ask(seen)
    for twin in (copy.deepcopy(policy), pickle.loads(pickle.dumps(policy))):
        assert np.array_equal(twin.ask(seen), answers)
    child = multiprocessing.get_context("fork").Process(target=policy.ask, args=(seen,))
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_only_a_graph_needs_the_runtime(written):
    code = f"""
import sys
sys.modules["onnxruntime"] = None
import smackdown_agents, smackdown_env
smackdown_agents.load("mmd-train")
try:
    smackdown_agents.load({str(written(model()))!r})
except smackdown_env.SmackdownError as error:
    print(error)"""
    assert "needs onnx and onnxruntime" in python("-c", code)
