import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_agents import load, save
from smackdown_agents.kinds import PRETRAINED
from smackdown_env.solver import best_response, exploitability
from smackdown_env.storage import read_arrays
from support import FIXTURES, Quirky

NETWORK, TABLE = PRETRAINED["ppo-trap"], FIXTURES / "policy-v1.safetensors"
SHORT = sd.Rules.preset("trap", max_rounds=2)


def rewritten(source, path, arrays=(), **about):
    stored, header = read_arrays(source, "policy")
    safetensors.numpy.save_file(
        stored | dict(arrays), path, {"smackdown": json.dumps(header | about)}
    )
    return path


@pytest.mark.parametrize("symmetric", [True, False])
def test_a_solved_policy_comes_back_the_same(symmetric, tmp_path):
    policy = best_response(SHORT, Quirky(0, symmetric)).policy
    save(policy, tmp_path / "reply", SHORT)
    assert exploitability(SHORT, load(tmp_path / "reply", SHORT)) == exploitability(SHORT, policy)


@pytest.mark.parametrize("rules", [SHORT, sd.Rules.preset("bluff", max_rounds=2)])
def test_any_two_player_policy_can_be_saved(rules, tmp_path):
    for player in (Quirky(0), load("eager"), sd.Pool([Quirky(1, True), load("never")], [3, 1])):
        save(player, tmp_path / "x", rules)
        again = exploitability(rules, load(tmp_path / "x", rules))
        assert again == pytest.approx(exploitability(rules, player), abs=1e-12)


def test_a_table_that_would_be_too_large_is_refused(tmp_path):
    with pytest.raises(sd.SmackdownError, match=r"over the limit.*symmetrised"):
        save(Quirky(0), tmp_path / "x", "classic")
    assert not list(tmp_path.iterdir())


def test_files_of_format_1_still_open_and_play_as_they_did():
    assert exploitability(SHORT, load(TABLE, SHORT)).upper < 1e-6
    run = FIXTURES / "run-v1"
    logged = read_arrays(run / "policy.safetensors", "policy")[1]["curve"][-1]["exploitability"]
    assert exploitability(SHORT, load(run, SHORT)).upper == pytest.approx(logged, abs=1e-6)


@given(st.integers(0, NETWORK.stat().st_size - 1))
def test_a_truncated_file(tmp_path_factory, length):
    path = tmp_path_factory.getbasetemp() / "cut.safetensors"
    path.write_bytes(NETWORK.read_bytes()[:length])
    with pytest.raises(sd.SmackdownError, match="cut short"):
        load(path)


def test_foreign_files(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "pickled").write_bytes(pickle.dumps(Trap()))
    safetensors.numpy.save_file({"w": np.zeros(3)}, tmp_path / "other")
    for path in (
        tmp_path / "pickled",
        tmp_path / "other",
        FIXTURES / "run-v1/checkpoint.safetensors",
    ):
        with pytest.raises(sd.SmackdownError, match="not a Smackdown policy"):
            load(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("source", "changes", "message"),
    [
        (NETWORK, {"format_version": 99}, "version 99.*upgrade"),
        (NETWORK, {"kind": "os:system"}, "damaged"),
        (NETWORK, {"rules": {"num_players": 99}}, "damaged.*99"),
        (NETWORK, {"curve": [1]}, "damaged"),
        (NETWORK, {"arrays": {"layer.0.bias": np.zeros(5, np.float32)}}, "do not fit"),
        (NETWORK, {"arrays": {"layer.2.bias": np.full(3, np.nan, np.float32)}}, "finite"),
        (PRETRAINED["mmd-trap"], {"rules": {"num_players": 3}}, "do not fit"),
        (TABLE, {"arrays": {"declare.0.5": np.zeros(5)}}, "wrong length"),
        (TABLE, {"arrays": {"declare.0.0": np.full(1, 2.0)}}, "probabilities"),
    ],
)
def test_damaged_and_newer_files(source, changes, message, tmp_path):
    with pytest.raises(sd.SmackdownError, match=message):
        load(rewritten(source, tmp_path / "policy", **changes))


def test_loading_a_run_imports_nothing_that_it_names(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "planted.py").write_text("raise RuntimeError('imported')")
    (tmp_path / "config.yaml").write_text("opponents: planted:policy")
    (tmp_path / "model.zip").write_text("not to be opened")
    rewritten(NETWORK, tmp_path / "policy.safetensors", command="planted:policy")
    assert load(tmp_path, "trap").symmetric


def test_a_policy_file_of_float8_gets_one_line(tmp_path):
    import torch
    from safetensors.torch import save_file

    header = {"smackdown": json.dumps({"format": "smackdown-policy", "format_version": 3})}
    save_file({"layer.0.bias": torch.zeros(3).to(torch.float8_e4m3fn)}, tmp_path / "it", header)
    with pytest.raises(sd.SmackdownError, match="not a Smackdown policy file"):
        load(tmp_path / "it")
