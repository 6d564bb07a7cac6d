import os
import re
import runpy

import numpy as np
import pytest
from PIL import Image

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import exploitability
from smackdown_training.matches import play_match
from support import ROOT, python

EXAMPLES = ROOT / "examples"


def run(name, *words):
    return python(EXAMPLES / name, *words, timeout=900, env=os.environ | {"OMP_NUM_THREADS": "1"})


def last_number(text):
    return float(text.split()[-1])


def test_every_example_has_a_test():
    source = (ROOT / "tests/project/test_examples.py").read_text()
    assert all(f'run("{path.name}"' in source for path in EXAMPLES.glob("*.py"))


def test_aec_loop():
    lines = run("aec_loop.py").splitlines()
    assert sorted(map(last_number, lines[:3])) in ([-1, -1, 2], [-2, -1, 3])
    assert "won with" in lines[-1]


@pytest.mark.slow
def test_cfr():
    assert 0 <= last_number(run("cfr.py")) < 1e-4


@pytest.mark.slow
def test_own_policy():
    graded = run("own_policy.py").split()
    assert graded[2] == "(exact)"
    assert 0 < float(graded[1]) < 0.08  # it beats every fixed threshold


@pytest.mark.slow
def test_sb3_ppo():
    text = run("sb3_ppo.py")
    assert text.count("(exact)") == 3
    assert last_number(text) > 0.03


@pytest.mark.slow
def test_ppo_on_tables():
    assert last_number(run("ppo_on_tables.py", 40)) < 0.06


def test_ppo_on_tables_credits_each_seat_with_its_own_payoff():
    import torch

    credit = runpy.run_path(str(EXAMPLES / "ppo_on_tables.py"))["returns_by_seat"]
    players, done = torch.tensor([[0], [1], [0], [1]]), torch.tensor([[0], [0], [1], [0]]).bool()
    rewards = torch.zeros(4, 1, 2)
    rewards[2, 0] = torch.tensor([-2.0, 2.0])
    returns, known = credit(players, torch.zeros(4, 1), rewards, done)
    assert returns[:3, 0].tolist() == pytest.approx([-1.6, 2, -2])
    assert known[:, 0].tolist() == [True, True, True, False]


@pytest.mark.slow
def test_fictitious_play():
    assert last_number(run("fictitious_play.py", 21)) < 0.01


@pytest.mark.slow
def test_offline_dataset(tmp_path):
    written = last_number(run("offline_dataset.py", tmp_path / "data.npz"))
    data = np.load(tmp_path / "data.npz")
    assert data["observations"].shape == (written, 27)
    assert (data["actions"] == 1).mean() == pytest.approx(data["chances"].mean(), abs=0.005)
    assert data["payoffs"][data["observations"][:, 20] == 1].min() == 0  # A-A never loses


@pytest.mark.slow
def test_own_learner_and_own_network(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert last_number(run("own_learner.py")) < 0.02
    assert last_number(run("own_network.py")) < 0.03
    assert all(len(it.read_text().splitlines()) < 80 for it in EXAMPLES.glob("own_*.py"))


@pytest.mark.slow
def test_openspiel_ismcts():
    assert last_number(run("openspiel_ismcts.py", 100)) > 0


@pytest.mark.slow
def test_openspiels_cfr_approaches_our_value_of_tiny():
    theirs, ours, wins, value = map(last_number, run("openspiel_tiny.py", 40).splitlines())
    assert theirs == pytest.approx(ours, abs=1e-9) and ours < 0.02
    assert wins == pytest.approx(value, abs=0.01)


@pytest.mark.slow
def test_openspiel_mccfr():
    before, after = map(last_number, run("openspiel_mccfr.py", 3000).splitlines())
    assert after < 0.8 * before


@pytest.mark.slow
def test_openspiel_deep_cfr():
    uniform = exploitability(sd.Rules.preset("bluff", max_rounds=1), load("random")).upper
    assert last_number(run("openspiel_deep_cfr.py")) < uniform / 2


@pytest.mark.slow
def test_mmd():
    assert last_number(run("mmd.py")) < 0.03


@pytest.mark.slow
def test_jax_self_play(cli):
    figures = list(map(last_number, run("jax_self_play.py").splitlines()))
    logged, graded = figures[::2], figures[1::2]
    assert logged == pytest.approx(graded, abs=1e-5)
    assert len(set(graded)) == 2 and max(graded) < 0.03
    assert f"{graded[0]:.8f} (exact)" in cli("evaluate", "jax-agent.safetensors", "--deals", 99).out
    listed = run("jax_self_play.py", "train:50", "--seeds", 1, "--updates", 100, "--out", "any")
    assert last_number(listed) == pytest.approx(exploitability("test", load("any")).upper)
    assert last_number(listed) < 0.7


@pytest.mark.slow
def test_search_actor():
    lower, upper = map(float, re.findall(r"\d\.\d+", run("search_actor.py", 400)))
    assert exploitability("bluff", load("mmd-bluff")).upper < lower < upper
    # It takes its opponent for a coin, so from a coin it wins most of what can be won.
    searcher, coin = runpy.run_path(str(EXAMPLES / "search_actor.py"))["Searcher"](), load("random")
    won, most = play_match("tiny", searcher, coin, deals=2000).overall, exploitability("tiny", coin)
    assert 0.6 * most.upper < won.mean < most.upper + won.margin


@pytest.mark.hf
def test_a_language_model_learns_in_trls_own_trainer(monkeypatch):
    for quiet in ("HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "DO_NOT_TRACK"):
        monkeypatch.setenv(quiet, "1")
    lines = run("language_model.py", "--steps", 120).splitlines()
    before, _, after = (last_number(it) for it in lines if it.startswith("exploitability"))
    assert before > 0.9 and after < 0.6


@pytest.mark.hf
def test_datasets_loads_the_rows_as_they_are(cli, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    from datasets import load_dataset

    cli("positions", "tiny", "test-3", "--count", 99, "--out", "rows.jsonl")
    rows = load_dataset("json", data_files="rows.jsonl", cache_dir="cache")["train"]
    assert (len(rows), set(rows["game"])) == (99, {"tiny", "test-3"})


@pytest.mark.slow
def test_recurrent_series():
    before, after = map(last_number, run("recurrent_series.py", 30_000).splitlines())
    assert after < before


@pytest.mark.slow
def test_animation(tmp_path):
    run("animation.py", tmp_path / "table.gif")
    assert Image.open(tmp_path / "table.gif").n_frames > 8


@pytest.mark.integration
def test_torchrl():
    assert last_number(run("torchrl_self_play.py")) > 0.7


@pytest.mark.integration
def test_tianshou():
    assert last_number(run("tianshou_dqn.py")) > 0.03


@pytest.mark.integration
def test_jax_search():
    """It makes one choice with each hand, whatever is hidden, and a better hand is worth more."""
    lines = [it.partition(": ")[2] for it in run("jax_search.py").splitlines()]
    assert lines[::2] == lines[1::2]
    assert "folds" in lines[0] and "calls" in lines[-1]
    assert (values := list(map(last_number, lines))) == sorted(values)
