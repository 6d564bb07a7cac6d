"""Any torch module is stored as a graph, and then plays as it did, with no torch."""

import numpy as np
import pytest
import torch
from torch import nn

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load, save
from smackdown_agents.graph import Graph
from smackdown_env.solver import exploitability
from smackdown_env.solver.core.tabular import TabularPolicy
from support import python

SMALL = {"tables": 64, "reports": 1, "eval_deals": 100, "pictures": False, "quiet": True}


class Attention(nn.Module):
    """With dropout, two kinds of normalisation and a hook."""

    def __init__(self, inputs, outputs):
        super().__init__()
        self.tokens = nn.Sequential(nn.Linear(inputs, 32), nn.BatchNorm1d(32))
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, dropout=0.2, batch_first=True)
        self.head = nn.Linear(8, outputs)
        self.head.register_forward_hook(lambda _, given, out: 3 * out)

    def forward(self, inputs):
        return self.head(self.layer(self.tokens(inputs).view(-1, 4, 8)).mean(1))


class Branching(nn.Linear):
    """Python's `if` looks at values, which torch cannot export."""

    def forward(self, inputs):
        return super().forward(inputs) * (2 if inputs.min() >= 0 else 1)


class OtherwiseInAGraph(nn.Linear):
    def forward(self, inputs):
        return super().forward(inputs) * (2 if torch.compiler.is_exporting() else 1)


class AcrossTheBatch(nn.Linear):
    def forward(self, inputs):
        return super().forward(inputs - inputs.mean(0))


class Squeezed(nn.Linear):
    def forward(self, inputs):
        return super().forward(inputs).squeeze()


class OtherwiseForOneRow(nn.Linear):
    def forward(self, inputs):
        return super().forward(inputs) * (2 if inputs.shape[0] == 1 else 1)


def by_torch(module, **attributes):
    def policy(observations, masks):
        with torch.no_grad():
            scores = module.eval()(torch.tensor(observations))
        return scores.masked_fill(torch.tensor(masks == 0), -1e9).softmax(1)

    vars(policy).update(attributes)
    return policy


def test_a_module_from_a_list_plays_any_game_with_no_torch(tmp_path):
    torch.manual_seed(0)
    module = Attention(sd.observation_size("train"), 3)
    module(torch.rand(50, sd.observation_size("train")))  # which moves the batch norm's means
    save(st.module_policy("train:2", module), tmp_path / "saved", "train:2")
    code = f"""
import sys
sys.modules["torch"] = None
from smackdown_agents import load
from smackdown_env import Rules, solver
agent = load({str(tmp_path / "saved")!r})
print(solver.exploitability(Rules.preset("test-5", num_players=3), agent).upper)"""
    rules = sd.Rules.preset("test-5", num_players=3)
    expected = exploitability(rules, by_torch(module, any_game=True)).upper
    assert float(python("-c", code)) == pytest.approx(expected, abs=1e-5)
    assert b".py" not in (tmp_path / "saved").read_bytes()


@pytest.mark.parametrize(("series", "greedy"), [(None, True), (5, False)])
def test_a_module_is_stored_at_classic_and_for_a_series(tmp_path, series, greedy):
    torch.manual_seed(0)
    width = sd.observation_size("classic", series)
    module = nn.Sequential(nn.Linear(width, 8), nn.LayerNorm(8), nn.GELU(), nn.Linear(8, 3))
    save(
        st.module_policy("classic", module, series=series, greedy=greedy), tmp_path / "a", "classic"
    )
    stored, seen = load(tmp_path / "a"), torch.rand(1100, width)
    chances = module(seen).detach()[:, 1:].softmax(1)[:, 0].numpy()
    assert isinstance(stored, Graph) and stored.encoding.series == series
    assert stored.ask(seen.numpy()) == pytest.approx(
        chances.round() if greedy else chances, abs=1e-5
    )


def test_a_hook_that_acts_on_one_rare_hand_is_in_the_graph(tmp_path):
    seen, masks = sd.decision_observations("classic", [[4] + [0] * 11 + [4]], 0)
    module, rare, declaring = nn.Linear(27, 3), torch.tensor(seen), torch.eye(3)[1]
    module.register_forward_hook(
        lambda _, given, out: out + 50 * (given[0] == rare).all(1, True) * declaring
    )
    save(st.module_policy("classic", module), tmp_path / "saved", "classic")
    assert load(tmp_path / "saved")(seen, masks)[0, 1] == pytest.approx(1)


def test_a_copy_that_would_share_weights_is_frozen_all_the_same():
    module, seen = nn.Linear(28, 3), np.eye(28, dtype=np.float32)
    module.forward = lambda given, own=module.forward: -own(given)
    policy = st.module_policy("tiny", module)
    before = policy.ask(seen)
    nn.init.zeros_(module.weight)
    assert np.array_equal(policy.ask(seen), before)


@pytest.mark.parametrize("kind", [Branching, OtherwiseInAGraph])
def test_a_module_that_cannot_be_exported_is_a_table_at_one_game(tmp_path, capfd, kind):
    save(st.module_policy("tiny", module := kind(28, 3)), tmp_path / "saved", "tiny")
    assert isinstance(stored := load(tmp_path / "saved"), TabularPolicy)
    expected = exploitability("tiny", by_torch(module))
    assert exploitability("tiny", stored) == pytest.approx(expected, abs=1e-6)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("rules", "network", "reason"),
    [
        ("train:2", Branching, "torch cannot export it .*; and a table would not play other games"),
        ("classic", Branching, "torch cannot export it .* only as a table, and"),
        ("train:2", OtherwiseForOneRow, "its graph gives other answers"),
        ("tiny", AcrossTheBatch, "nor use the rest of its batch"),
        ("tiny", Squeezed, "even where B is 1"),
    ],
)
def test_what_cannot_be_stored_is_refused_before_training(tmp_path, rules, network, reason):
    with pytest.raises(sd.SmackdownError, match=reason):
        st.train(rules=rules, algorithm="mmd", network=network, out=tmp_path / "run", **SMALL)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["mmd", "ppo", "dqn"])
def test_past_selves_resume_exactly_on_a_list(cli, interrupt, algorithm):
    settings = {"rules": "train:3", "algorithm": algorithm, "network": Attention, "steps": 3000}
    settings |= {"opponents": ["self", "past"], "pool_every": 500, "held_out": "validation:2"}
    interrupt()
    with pytest.raises(KeyboardInterrupt):
        st.train(out="cut", **settings, **SMALL)
    resumed = st.train(resume="cut", trust_code=True, quiet=True)
    assert isinstance(load("cut"), Graph)
    assert resumed.exploitability == st.train(**settings, **SMALL).exploitability


def test_a_lazy_layer_learns(cli):
    def lazy(inputs, outputs):
        return nn.LazyLinear(outputs)

    run = st.train(rules="tiny", algorithm="mmd", network=lazy, steps=3000, **SMALL)
    assert run.curve[-1]["exploitability"] < run.curve[0]["exploitability"]


def test_a_resumed_run_notes_that_its_code_has_changed(cli, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (code := tmp_path / "changing.py").write_text("from torch.nn import Linear")
    st.train(rules="tiny", algorithm="mmd", network="changing:Linear", steps=99, out="run", **SMALL)
    assert "has changed" not in cli("train", "--resume", "run", "--trust-code").err
    code.write_text("from torch.nn import Linear  # and more")
    assert "changing:Linear has changed" in cli("train", "--resume", "run", "--trust-code").err
