"""What is stored of a torch module plays as the module does."""

import signal
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.modules.module import register_module_forward_hook
from torch.nn.utils import parametrizations, prune

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load, save
from smackdown_agents.network import Network
from smackdown_env.solver import exploitability
from smackdown_training.learners.models.torch_model import restore_torch, torch_state
from smackdown_training.runs.checkpoint import with_arrays, without_arrays
from smackdown_training.runs.trainee import Trainee

pytestmark = pytest.mark.filterwarnings("ignore:.*weight_norm.*deprecated")


def plain(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 8), nn.Tanh(), nn.Linear(8, outputs))


def patch_forward(module):
    module[2].forward = lambda hidden, own=module[2].forward: -own(hidden)


class Doubled(nn.Linear):
    def forward(self, inputs):
        return 2 * super().forward(inputs)


ALTERATIONS = {
    "spectral_norm": lambda it: nn.utils.spectral_norm(it[0]),
    "weight_norm": lambda it: nn.utils.weight_norm(it[0]),
    "pruned": lambda it: prune.l1_unstructured(it[0], "weight", 0.5),
    "parametrized": lambda it: parametrizations.spectral_norm(it[2]),
    "hook": lambda it: it[1].register_forward_hook(lambda _, given, out: 3 * out),
    "pre-hook": lambda it: it.register_forward_pre_hook(lambda _, given: 3 * given[0]),
    "patched": patch_forward,
    "subclass": lambda it: it.__setitem__(2, Doubled(8, it[2].out_features)),
}


def by_torch(module):
    def policy(observations, masks):
        with torch.no_grad():
            scores = module.eval()(torch.tensor(observations))
        return scores.masked_fill(torch.tensor(masks == 0), -1e9).softmax(1)

    return policy


@pytest.mark.parametrize("name", ALTERATIONS)
def test_a_stack_that_is_not_plain_is_stored_as_it_plays(tmp_path, name):
    torch.manual_seed(0)
    ALTERATIONS[name](module := plain(28, 3))
    module(torch.ones(2, 28)).sum().backward()
    torch.optim.SGD(module.parameters(), 0.3).step()
    save(st.module_policy("tiny", module), tmp_path / "saved", "tiny")
    assert module.training
    stored = exploitability("tiny", load(tmp_path / "saved"))
    assert stored == pytest.approx(exploitability("tiny", by_torch(module)), abs=1e-6)


@pytest.mark.parametrize("everywhere", [False, True])
def test_a_hook_that_acts_on_one_rare_hand(everywhere):
    module = plain(27, 3)
    seen, masks = sd.decision_observations("classic", [[4] + [0] * 11 + [4]], 0)

    def hook(part, given, out):
        rare = (given[0] == torch.tensor(seen)).all(1, True) if type(part) is nn.Sequential else 0
        return out + 50 * rare * torch.eye(out.shape[1])[1]

    with (register_module_forward_hook if everywhere else module.register_forward_hook)(hook):
        assert st.module_policy("classic", module)(seen, masks)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(("rules", "series"), [("tiny", None), ("tiny", 5), ("train:2", None)])
def test_weights_are_compared_with_the_module(monkeypatch, rules, series):
    module = plain(sd.observation_size(rules, series), 3)
    assert isinstance(st.module_policy(rules, module, series=series), Network)
    monkeypatch.setattr(nn.Tanh, "forward", lambda _, given: given.sin() + 1)
    assert not isinstance(st.module_policy(rules, module, series=series), Network)


def test_a_module_whose_copy_plays_otherwise_is_refused():
    module = plain(28, 3)
    with (
        register_module_forward_hook(lambda part, _, out: -out if part is module else out),
        pytest.raises(sd.SmackdownError, match="a copy of the network gives other answers"),
    ):
        st.module_policy("tiny", module)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float16, torch.bfloat16])
def test_a_module_that_takes_no_float32_is_refused(dtype):
    with pytest.raises(sd.SmackdownError, match="dtype"):
        st.module_policy("tiny", plain(28, 3).to(dtype))


def normed(inputs, outputs):
    module = plain(inputs, outputs)
    nn.utils.spectral_norm(module[0])
    prune.l1_unstructured(module[2], "weight", 0.3)
    return module


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["mmd", "nfsp", "psro", "ppo", "a2c", "dqn"])
def test_a_normed_network_is_graded_as_it_plays_and_resumes(cli, monkeypatch, algorithm):
    settings = {"rules": "tiny", "algorithm": algorithm, "network": normed, "steps": 3000}
    settings |= {"tables": 64, "reports": 1, "eval_deals": 100, "pictures": False, "quiet": True}
    settings |= {"oracle_steps": 900, "match_deals": 200} if algorithm == "psro" else {}
    update, learners = Trainee.update, []

    def stopping_once(trainee):
        update(trainee)
        if not learners and trainee.progress > 0.4:
            learners.append(trainee.learner)
            signal.raise_signal(signal.SIGINT)
        elif learners:
            learners.append(trainee.learner)

    monkeypatch.setattr(Trainee, "update", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        st.train(out="cut", **settings)
    resumed, unbroken = st.train(resume="cut", trust_code=True, quiet=True), st.train(**settings)
    assert resumed.exploitability == unbroken.exploitability
    if algorithm in ("ppo", "a2c", "dqn"):
        itself = load("sb3:cut/model.zip")
    elif algorithm == "psro":
        assert not any(isinstance(it, Network) for it in learners[-1].policy().policies)
        return
    else:  # its outputs are for declaring, for passing and a value
        itself = by_torch(nn.Sequential(learners[-1].average.module, shift := nn.Identity()))
        shift.forward = lambda outputs: outputs.roll(1, 1)
    assert resumed.exploitability == pytest.approx(exploitability("tiny", itself), abs=1e-5)


@pytest.mark.slow
def test_an_average_of_weights_runs_its_own_layers(cli):
    def patched(inputs, outputs):
        patch_forward(module := plain(inputs, outputs))
        return module

    sizes = {"steps": 3000, "tables": 64, "reports": 1, "eval_deals": 100, "pictures": False}
    run = st.train(rules="tiny", network=patched, averaging=0.5, **sizes)
    itself = load(f"sb3:{run.folder}/model.zip")
    assert run.exploitability == pytest.approx(exploitability("tiny", itself), abs=1e-6)


def test_cudas_generator_is_saved_and_restored(monkeypatch):
    module, device = plain(2, 3), torch.device("cuda:1")
    optimizer, generator = torch.optim.Adam(module.parameters()), torch.arange(9, dtype=torch.uint8)
    without = torch_state(module, optimizer)
    monkeypatch.setattr(module, "parameters", lambda: iter([Mock(device=device)]))
    monkeypatch.setattr(torch.cuda, "get_rng_state", {device: generator}.get)
    monkeypatch.setattr(torch.cuda, "set_rng_state", restored := Mock())
    arrays = {}
    state = with_arrays(without_arrays(torch_state(module, optimizer), arrays), arrays)
    restore_torch(module, optimizer, without)
    restore_torch(plain(2, 3), optimizer, state)  # on the CPU
    restored.assert_not_called()
    restore_torch(module, optimizer, state)
    assert restored.call_args.args[0].equal(generator) and restored.call_args.args[1] == device


def test_scores_leave_the_device_before_they_become_float64(monkeypatch):
    """Apple's MPS has no float64."""
    from stable_baselines3 import A2C

    from smackdown_training.sb3 import SmackdownVecEnv, as_policy

    model = A2C("MlpPolicy", SmackdownVecEnv(2, "classic", skip_forced=True))
    policies = as_policy(model), st.module_policy("classic", Doubled(27, 3))
    moved, double = [], torch.Tensor.double

    def only_on_the_cpu(tensor):
        assert any(tensor is it for it in moved)
        return double(tensor)

    monkeypatch.setattr(torch.Tensor, "cpu", lambda it: moved.append(it) or it)
    monkeypatch.setattr(torch.Tensor, "double", only_on_the_cpu)
    for policy in policies:
        chances = policy(*sd.decision_observations("classic", [[4] + [0] * 11 + [4]], 0))
        assert np.isclose(chances.sum(), 1)
