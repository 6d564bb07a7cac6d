"""`train` from Python, with a learner or a network of the user's own."""

import copy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load
from smackdown_env.solver import exploitability
from smackdown_env.storage import read_arrays
from smackdown_training.evaluation.grader import Grader
from smackdown_training.runs.checkpoint import load_checkpoint, save_checkpoint
from smackdown_training.settings.reading import load_settings
from support import ROOT, Quirky

SMALL = {"eval_deals": 100, "reports": 1, "quiet": True}
SHORT = sd.Rules.preset("trap", max_rounds=2)


class Idle(st.Learner):
    class Settings(st.Settings):
        quirk: int = 0

    def update(self, progress):
        return 10

    def policy(self):
        return Quirky(self.settings.quirk)

    def state(self):
        return {"nested": [{"array": np.arange(3)}, np.float32(1)]}

    def restore(self, state):
        assert state["nested"][0]["array"].tolist() == [0, 1, 2]


def resumes_as_it_was(run):
    curve, policy = copy.deepcopy(run.curve), run.policy_file.read_bytes()
    again = st.train(resume="run", trust_code=True, quiet=True)
    assert (again.curve, again.policy_file.read_bytes()) == (curve, policy)


@pytest.mark.slow
def test_a_learner_gets_a_run_folder_with_exact_curves(cli):
    run = st.train(rules=SHORT, algorithm=Idle, quirk="1e1", steps=20, out="run", **SMALL)
    assert (
        run.exploitability == exploitability(SHORT, Quirky(10)) == exploitability(SHORT, run.policy)
    )
    assert [row["steps"] for row in run.curve] == [0, 20]
    resumes_as_it_was(run)


@pytest.mark.parametrize(
    ("method", "broken", "message"),
    [
        ("update", lambda *_: None, "must return the steps"),
        ("update", lambda *_: 0, "made no steps"),
        ("update", lambda *_: 1 / 0, r"raised ZeroDivisionError.*test_own_code.py, line"),
        ("state", lambda _: {"model": object()}, "learner/model is"),
    ],
)
def test_a_learner_that_breaks_the_interface(cli, monkeypatch, method, broken, message):
    monkeypatch.setattr(Idle, method, broken)
    with pytest.raises(sd.SmackdownError, match=message):
        st.train(rules=SHORT, algorithm=Idle, steps=20, **SMALL)


def test_what_cannot_be_stored_is_refused_before_it_trains(cli):
    with pytest.raises(sd.SmackdownError, match=r"stored only as a table.*over the limit"):
        st.train(algorithm=Idle)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("algorithm", ["nfsp", "dqn"])
@pytest.mark.slow
def test_a_plain_stack_of_layers_is_stored_as_its_weights(cli, algorithm):
    def stack(inputs, outputs):
        return nn.Sequential(nn.Linear(inputs, 9), nn.Tanh(), nn.Linear(9, outputs, bias=False))

    sizes = {"steps": 600, "tables": 64, "batch_size": 32, "replay_size": 999, "exact": False}
    run = st.train(rules=SHORT, algorithm=algorithm, network=stack, **sizes, **SMALL)
    assert read_arrays(run.policy_file, "policy")[1]["activations"][0] == "tanh"
    if algorithm == "dqn":
        by_torch = exploitability(SHORT, load(f"sb3:{run.folder}/model.zip"))
        assert exploitability(SHORT, run.policy) == pytest.approx(by_torch, abs=1e-5)


@pytest.mark.slow
def test_any_other_network_loads_as_a_table_without_its_code(cli):
    shutil.copy(ROOT / "examples/own_network.py", "my_net.py")
    sizes = {"steps": 600, "tables": 64}
    run = st.train(rules=SHORT, algorithm="mmd", network="my_net:Residual", **sizes, **SMALL)
    Path("my_net.py").unlink(), sys.modules.pop("my_net")
    assert exploitability(SHORT, load(run.folder)) == run.exploitability


@pytest.mark.slow
def test_the_final_report_at_a_larger_table(cli):
    settings = {"algorithm": "mmd", "num_players": 3, "max_rounds": 1, "steps": 3000, **SMALL}
    run = st.train(**settings)
    assert run.exploitability.exact
    assert run.curve[-1]["exploitability"] == run.exploitability.upper
    assert st.train(exact=False, **settings).exploitability is None
    assert st.train(wager=1, **settings).exploitability.exact


def test_weights_that_are_not_finite_never_replace_a_checkpoint(cli, old_run, monkeypatch):
    def ruin(learner, _progress):
        learner.model.policy.action_net.bias.data[:] = np.nan
        return 10**6

    monkeypatch.setattr("smackdown_training.learners.sb3.learner.SB3Learner.update", ruin)
    before = (old_run / "checkpoint.safetensors").read_bytes()
    assert "no longer finite" in cli("train", "--resume", old_run, status=1).err
    assert (old_run / "checkpoint.safetensors").read_bytes() == before


class WithTorch(st.Learner):
    def __init__(self, settings):
        super().__init__(settings)
        self.module = nn.Sequential(nn.Linear(27, 5), nn.ReLU(), nn.Linear(5, 3))
        self.optimizer = torch.optim.Adam(self.module.parameters())

    def update(self, progress):
        self.module(torch.ones(2, 27)).square().sum().backward()
        self.optimizer.step()
        return 10

    def policy(self):
        return st.module_policy(self.rules, self.module)

    def state(self):
        return {"module": self.module.state_dict(), "optimizer": self.optimizer.state_dict()}

    def restore(self, state):
        self.module.load_state_dict(state["module"])
        self.optimizer.load_state_dict(state["optimizer"])
        assert all(it["step"] == 2 for it in self.optimizer.state.values())


def test_a_torch_learner_is_stored_as_its_weights_and_resumes(cli):
    run = st.train(rules=SHORT, algorithm=WithTorch, steps=20, exact=False, out="run", **SMALL)
    assert run.policy_file.stat().st_size < 10_000
    resumes_as_it_was(run)


def test_a_module_plays_as_it_scores():
    module = nn.Sequential(nn.Linear(27, 5), nn.Tanh(), nn.Linear(5, 3))
    seen, masks = sd.decision_observations(SHORT, [[0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 2, 1, 0]], 0)
    expected = module(torch.tensor(seen))[0, 1:].softmax(0).tolist()
    for same in (module, nn.Sequential(module, nn.Identity())):
        assert st.module_policy(SHORT, same)(seen, masks)[0, 1:] == pytest.approx(expected)
    with pytest.raises(sd.SmackdownError, match=r"to \(B, 3\)"):
        st.module_policy(SHORT, nn.Linear(27, 2))


def test_any_state_comes_back_as_it_was(tmp_path):
    settings, half = load_settings(None), torch.tensor([0.3], dtype=torch.bfloat16)
    state = {
        "a/b": np.array([1]),
        "a": {"b": np.array([2])},
        "big-endian": np.array([3, 4], ">f8"),
        "odd keys": [{"$array": "0"}, {5: None}],
        "half": half,
        "long": "x" * 1_000_000,
    }
    save_checkpoint(tmp_path / "saved", settings, state)
    back = load_checkpoint(tmp_path / "saved", settings)
    header = int.from_bytes((tmp_path / "saved").read_bytes()[:8], "little")
    assert header < 10_000  # safetensors refuses a long one, so the text must lie elsewhere
    assert back.pop("half").equal(state.pop("half"))
    np.testing.assert_equal(back, state)


def test_a_state_that_cannot_be_stored_is_refused_before_it_trains(cli, monkeypatch):
    monkeypatch.setattr(Idle, "state", lambda _: {"model": object()})
    with pytest.raises(sd.SmackdownError, match="learner/model is"):
        st.train(rules=SHORT, algorithm=Idle)
    assert not list(Path().iterdir())


def test_a_learner_cannot_replace_our_figures_or_files(cli, monkeypatch):
    monkeypatch.setattr(Idle, "metrics", lambda _: {"exploitability": 0, "mine": 1})
    run = st.train(rules=SHORT, algorithm=Idle, steps=20, exact=False, **SMALL)
    assert "exploitability" not in run.curve[-1]
    monkeypatch.setattr(Idle, "files", lambda _: {"policy.safetensors": b""})
    with pytest.raises(sd.SmackdownError, match="does not use itself"):
        st.train(rules=SHORT, algorithm=Idle, steps=20, **SMALL)


def test_a_run_that_is_cut_off_in_its_final_grading_keeps_its_last_row(cli, monkeypatch):
    settings = {"rules": SHORT, "algorithm": "mmd", "steps": 999, "tables": 64, **SMALL}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Grader, "exploitability", lambda *_: 1 / 0)
        st.train(out="cut", **settings)
    resumed, unbroken = st.train(resume="cut", trust_code=True, quiet=True), st.train(**settings)
    assert resumed.curve[-1] | {"seconds": 0} == unbroken.curve[-1] | {"seconds": 0}
