"""Ways in which a figure could be false, or a message no help."""

import copy
import json
import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import Bounds, exploitability, value
from smackdown_env.solver.grading import exploitability_from
from smackdown_training.matches import play_match
from smackdown_training.sb3 import ExploitabilityCallback, SmackdownVecEnv, as_policy
from support import ENV_ID, TINY

SHORT = sd.Rules.preset("trap", max_rounds=2)
EAGER, RANDOM = load("eager"), load("random")


def tables(count=4000):
    return SmackdownVecEnv(count, SHORT, opponent=load("never"), skip_forced=True, seed=0)


def sharpened(model):
    torch.manual_seed(0)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    return model


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO, DQN, QRDQN])
def test_a_model_is_graded_as_it_plays_under_vec_normalize(algorithm):
    raw = tables()
    env = VecNormalize(raw)
    small = {"n_steps": 2} if "PPO" in algorithm.__name__ else {"buffer_size": 9}
    model = sharpened(algorithm("MlpPolicy", env, seed=0, **small))
    seen, masks = env.reset(), raw.action_masks()
    options = {"action_masks": masks} if algorithm is MaskablePPO else {}
    greedy, choosing = "DQN" in algorithm.__name__, masks[:, 1] == 1
    played = np.mean(
        [model.predict(seen, deterministic=greedy, **options)[0] == 1 for _ in range(40)], 0
    )
    graded = as_policy(model)(env.get_original_obs(), masks)[:, 1]
    assert np.abs(graded - played)[choosing].mean() < 0.07
    assert graded[choosing].mean() == pytest.approx(played[choosing].mean(), abs=0.005)


@pytest.mark.filterwarnings("ignore")
def test_a_model_that_takes_no_mask_passes_when_it_would_draw():
    env = tables(64)
    model = PPO("MlpPolicy", env, n_steps=2, seed=0)
    chances = as_policy(model)(env.reset(), env.action_masks())[env.action_masks()[:, 1] == 1]
    assert chances[:, 1] == pytest.approx(1 / 3, abs=0.01)


def test_a_saved_model_whose_statistics_are_missing_is_refused(tmp_path):
    model, callback = (
        MaskablePPO("MlpPolicy", VecNormalize(tables(32)), n_steps=2),
        ExploitabilityCallback(SHORT),
    )
    sharpened(model).learn(64, callback=callback).save(tmp_path / "model.zip")
    for unwrapped in (
        lambda: load(f"sb3:{tmp_path}/model.zip"),
        lambda: as_policy(MaskablePPO.load(tmp_path / "model.zip")),
        lambda: as_policy(MaskablePPO.load(tmp_path / "model.zip", tables(32))),
    ):
        with pytest.raises(sd.SmackdownError, match="statistics are missing"):
            unwrapped()
    again = as_policy(MaskablePPO.load(tmp_path / "model.zip"), model.get_vec_normalize_env())
    assert callback.history[-1][1] == exploitability(SHORT, again)


def test_a_recurrent_model_is_refused_at_once():
    with pytest.raises(sd.SmackdownError, match="recurrent"):
        as_policy(RecurrentPPO("MlpLstmPolicy", tables(2), n_steps=2, batch_size=4))


def test_a_model_that_has_just_trained_can_be_an_opponent():
    model = MaskablePPO("MlpPolicy", tables(32), n_steps=2).learn(64)
    with warnings.catch_warnings(action="error"):
        assert gymnasium.make(ENV_ID, opponent=as_policy(model)).spec.id == "Smackdown-v0"


def test_the_vec_env_is_what_sb3_declares():
    env = SmackdownVecEnv(3, seed=0, render_mode=None, opponent=load("never"))
    env.set_attr("opponent", EAGER)
    env.set_options({"dealer": 0, "hands": ["2 3 5 7", "A A 9 9"]})
    env.reset()
    assert env.reset_infos[2]["action_mask"].tolist() == [0, 0, 1]
    infos = env.step(np.full(3, 2))[-1]
    infos[0] = infos[0] | {"mine": 1}
    for same in (infos.copy(), copy.deepcopy(infos), pickle.loads(pickle.dumps(infos))):
        assert [it.get("mine", it["winner"] - 1) for it in same] == [1, 0, 0]
    blank = pickle.dumps(SmackdownVecEnv(9))
    assert (pickle.loads(blank).reset() != pickle.loads(blank).reset()).any()


@pytest.mark.parametrize("chance", [0.5, 0.002])
def test_a_policy_that_samples_inside_has_no_exact_figure(chance):
    rng = np.random.default_rng(0)
    with pytest.raises(sd.SmackdownError, match="not a function of the observation"):
        exploitability(SHORT, lambda o, m: np.eye(3)[np.where(rng.random(len(m)) < chance, 1, 2)])


@pytest.mark.parametrize("deals", [2, 10, 60])
def test_the_interval_of_a_tiny_match_covers_the_truth(deals):
    truth = (value("trap", EAGER, RANDOM).lower - value("trap", RANDOM, EAGER).lower) / 2
    scores = [play_match("trap", EAGER, RANDOM, deals=deals, seed=it).overall for it in range(150)]
    assert min(it.margin for it in scores) > 0
    assert np.mean([abs(it.mean - truth) <= it.margin for it in scores]) >= 0.93


def test_only_rounding_is_clamped_from_an_exploitability():
    assert exploitability_from([Bounds(-1e-15, -1e-15)] * 2) == (0, 0)
    assert exploitability_from([Bounds(-0.01, -0.01)] * 2).upper == -0.01


def test_the_note_on_other_rules_comes_where_an_agent_is_seated():
    with warnings.catch_warnings(action="error"):
        nash, trained = load("nash"), load("ppo-trap")
        play_match("trap", trained, EAGER, deals=10)
    for seat in (
        lambda: play_match("trap", EAGER, nash, deals=10),
        lambda: exploitability("trap", nash),
        lambda: gymnasium.make(ENV_ID, rules="trap", opponent=nash),
    ):
        with pytest.warns(UserWarning, match="nash was made for classic.*playing trap"):
            seat()


def test_an_equilibrium_that_stops_short_says_so(cli, monkeypatch, tmp_path):
    from smackdown_env.solver import solve

    monkeypatch.setenv("SMACKDOWN_CACHE", str(tmp_path))
    monkeypatch.setitem(solve.__kwdefaults__, "max_iterations", 40)
    done = cli("evaluate", "nash", "--max-rounds", 1, "--penalty", "1e6", "--deals", 99, "--json")
    assert "stopped short" in done.err
    assert "stopped short" in json.loads(done.out)["notes"][0]


def test_a_mistake_does_not_read_as_agreement(cli):
    assert "declares 100%, should pass" in cli("evaluate", "eager", "--rules", "trap").out


@pytest.mark.slow
def test_trainings_last_figure_is_the_final_one(cli):
    done = cli("train", *TINY[:-1], "--out", "run")
    final = json.loads(Path("run/results.json").read_text())["exploitability"]["upper"]
    assert f"exploitability at most {final:.2g}\n" in done.err
    assert "-0.0000 ±" not in done.out


@pytest.mark.parametrize(("agent", "margin"), [("ppo-classic", "0.0001"), ("eager", "0.0000")])
def test_only_a_certain_tie_shows_a_margin_of_zero(cli, agent, margin):
    done = cli("evaluate", agent, "--against", "eager", "--deals", "400000", "--no-exact")
    (row,) = (line for line in done.out.splitlines() if line.split()[:2] == ["eager", "all"])
    assert f"± {margin} " in row


def test_one_observation_gets_one_row():
    seen = sd.decision_observations("trap", [[0] * 9 + [1, 1, 1, 2]], 0)
    for agent in (EAGER, load("ppo-trap"), load("nash", "trap")):
        assert agent(seen[0][0], seen[1][0]).tolist() == agent(*seen)[0].tolist()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_policy_may_return_any_tensor(dtype):
    logits = torch.tensor([-1e9, 0.3, 0], requires_grad=True)
    found = exploitability(SHORT, lambda o, m: logits.softmax(0).to(dtype).expand(len(m), 3))
    same = exploitability(SHORT, lambda o, m: m * [0, 0.574443, 0.425557])
    assert found == pytest.approx(same, abs=1e-4)


def test_numbers_too_large_for_a_float():
    for bad in (lambda: sd.Rules(stake=10**400), lambda: sd.Pool([EAGER] * 2, [1e308] * 2)):
        with pytest.raises(sd.SmackdownError):
            bad()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("opponents: {eager: 1e308, self: 1e308}", "too large to add up"),
        ('rules: "\\U00400000"', "names no character"),
    ],
)
def test_odd_configs_get_one_line(refused, config, message):
    Path("config.yaml").write_text(config)
    assert message in refused("train", "--config", "config.yaml")


def test_yamls_merge_key_and_an_empty_value(cli):
    Path("config.yaml").write_text("<<: {rules: trap, seed: 5, steps: 64}\nseed: 7\nmax_rounds:\n")
    from smackdown_training.settings.reading import load_settings

    settings = load_settings(Path("config.yaml"))
    assert (settings.game, settings.seed, settings.steps) == (sd.Rules(penalty=1), 7, 64)


def test_torch_running_out_of_memory(cli, monkeypatch):
    monkeypatch.setattr(MaskablePPO, "train", lambda _: torch.empty(1 << 60, dtype=torch.uint8))
    assert "error: out of memory" in cli("train", *TINY, status=1).err


def test_too_many_deals_are_refused_at_once():
    command = [sys.executable, "-m", "smackdown_training", "evaluate", "eager", "--deals", "1e18"]
    assert (
        "over the limit"
        in subprocess.run(command, capture_output=True, text=True, timeout=20).stderr
    )


@pytest.mark.parametrize("words", ["tournament eager never --deals 99", "play <&-"])
@pytest.mark.slow
def test_a_poor_terminal(words, tmp_path):
    command, ascii_only = (
        f"'{sys.executable}' -m smackdown_training {words}",
        {"PYTHONIOENCODING": "ascii"},
    )
    done = subprocess.run(
        command, shell=True, cwd=tmp_path, env=os.environ | ascii_only, capture_output=True
    )
    assert (done.returncode, b"Traceback" in done.stderr) == (0, False)


@pytest.mark.slow
def test_a_large_tournament_stays_small(tmp_path):
    (tmp_path / "many.py").write_text(
        "from smackdown_env.policies.policy import FixedChance\n"
        + "".join(f"p{it} = FixedChance({it / 60})\n" for it in range(60))
    )
    words = ["tournament", *(f"many:p{it}" for it in range(60)), "--deals", "20"]
    code = f"import smackdown_training.cli as c; c.main({words})"
    code += "; print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    peaks = [
        subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, capture_output=True
        ).stdout.split()[-1]
        for _ in range(2)
    ]
    assert int(peaks[-1]) < 400_000  # kilobytes, once the engine is compiled
