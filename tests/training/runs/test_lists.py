"""Learning from a list of games, and being graded on one."""

import csv
import itertools
import json
import signal
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from PIL import Image

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load, network_policy, save
from smackdown_env.solver import exploitability, generate, symmetrised, values
from smackdown_env.storage import read_arrays
from smackdown_training.matches import play_match
from smackdown_training.runs.trainee import Trainee
from support import ENV_ID

SMALL = {"rules": "train:4", "reports": 1, "eval_deals": 200, "pictures": False, "threads": 1}


def own_network(inputs, outputs):
    return torch.nn.Sequential(
        torch.nn.Linear(inputs, 8), torch.nn.ReLU(), torch.nn.Linear(8, outputs)
    )


def any_game_network(seed=0):
    rng, widths = np.random.default_rng(seed), [sd.observation_size("train"), 8, 3]
    shapes = itertools.pairwise(widths)
    return network_policy(
        "train:1", [(rng.normal(size=it), np.zeros(it[1])) for it in shapes], masked=True
    )


def test_the_shipped_agent_does_as_well_on_fresh_games_as_on_test():
    agent = load("mmd-train")
    assert exploitability("test", agent).upper < 0.12
    assert exploitability([generate(77_000 + it) for it in range(12)], agent).upper < 0.15


@pytest.mark.parametrize(
    "game", ["test-3", "test-17", "tiny", sd.Rules.preset("trap", max_rounds=1)]
)
def test_a_network_for_any_game_claims_no_symmetry_that_it_lacks(game):
    for network in (any_game_network(), load("mmd-train")):

        def unmarked(observations, masks, network=network):
            return network(observations, masks)

        unmarked.any_game = True
        assert exploitability(game, network) == pytest.approx(
            exploitability(game, unmarked), abs=1e-5
        )


def test_it_is_an_agent_like_the_rest(cli):
    save(any_game_network(), "mine", "train:1")
    exact = exploitability("test-17", any_game_network())
    assert str(exact) in cli("evaluate", "mine", "--rules", "test-17", "--deals", 99).out
    audited = st.audit("test-17", load("mine"), choices=300)
    assert audited.lower <= exact.upper <= audited.upper
    assert "mine" in cli("tournament", "mine", "nash", "--rules", "tiny", "--deals", 99).out
    assert "would declare" in cli("explain", "mine", "K A", "--rules", "tiny").out
    assert play_match("test:5", load("mmd-train"), load("random"), deals=20_000).overall.mean > 0.2
    assert exploitability("test-17", symmetrised(load("mine"), "test-17")).exact
    with pytest.raises(sd.SmackdownError, match="combinations"):
        exploitability(
            sd.Rules(max_rounds=1, deck=sd.Deck(combinations=list("23456789"))), load("mine")
        )


@pytest.mark.parametrize(
    ("logits", "masked", "chance"),
    [([3, 0, 0], False, 1 / (2 + np.exp(3))), ([3, 0, 0], True, 0.5), ([0, np.log(3)], None, 0.25)],
)
def test_a_network_is_graded_and_stored_as_it_played(logits, masked, chance, tmp_path):
    policy = network_policy("tiny", [(np.zeros((28, len(logits))), logits)], masked)
    save(policy, tmp_path / "mine", "tiny")
    seen = sd.State.from_hands("tiny", ["A A", "Q"]).observation(0)
    for it in (policy, load(str(tmp_path / "mine"))):
        assert it(seen, [0, 1, 1]) == pytest.approx([0, chance, 1 - chance])


def test_three_logits_must_be_said_to_be_masked_or_not():
    with pytest.raises(sd.SmackdownError, match="masked=True"):
        network_policy("tiny", [(np.zeros((28, 3)), [3, 0, 0])])


def test_weights_that_fit_no_observation_are_refused():
    with pytest.raises(sd.SmackdownError, match="from 28 numbers"):
        network_policy("tiny", [(np.zeros((27, 3)), np.zeros(3))])
    with pytest.raises(sd.SmackdownError, match=r"a list of \(weights, biases\)"):
        network_policy("tiny", [{"kernel": np.zeros((28, 2)), "bias": np.zeros(2)}])


def test_evaluate_over_a_list(cli):
    games, agent = sd.games("test:4"), load("eager")
    each = [exploitability(it, agent).upper for it in games]
    report = json.loads(cli("evaluate", "eager", "--rules", "test:4", "--json").out)
    assert report["exploitability"]["upper"] == pytest.approx(np.mean(each))
    found = st.evaluate("test:4", agent)
    assert found.exploitability.upper == pytest.approx(np.mean(each))
    text = cli("evaluate", "eager", "--rules", "test:4", "--plots", "pictures").out
    assert all(it in text for it in ("median", "random", "threshold", f"test-{np.argmax(each)}"))
    assert [it.name for it in Path("pictures").glob("*.png")] == ["games.png"]
    assert Image.open("pictures/games.png").width > 600
    assert st.evaluate("test:4", "nash").exploitability.upper < 1e-4


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "mmd", "steps": 300_000},
        pytest.param({"algorithm": "ppo", "steps": 100_000}, marks=pytest.mark.slow),
        pytest.param({"algorithm": "a2c", "steps": 200_000}, marks=pytest.mark.slow),
        pytest.param({"algorithm": "dqn", "steps": 200_000}, marks=pytest.mark.slow),
        pytest.param(
            {"algorithm": "mmd", "steps": 300_000, "network": own_network}, marks=pytest.mark.slow
        ),
        pytest.param(
            {"algorithm": "ppo", "steps": 100_000, "network": own_network}, marks=pytest.mark.slow
        ),
    ],
)
def test_a_learner_learns_a_list_and_both_figures_are_exact(cli, settings):
    run = st.train(**SMALL, **settings, out="run")
    agent = load("run")
    assert run.exploitability.upper == pytest.approx(exploitability("train:4", agent).upper)
    assert run.held_out.upper == pytest.approx(exploitability("validation", agent).upper)
    assert run.curve[-1]["exploitability"] < 0.8 * run.curve[0]["exploitability"]
    assert run.curve[-1]["held_out"] == pytest.approx(run.held_out.upper)


@pytest.mark.parametrize("algorithm", ["mmd", pytest.param("ppo", marks=pytest.mark.slow)])
def test_a_stopped_run_ends_with_an_unbroken_ones_weights(cli, monkeypatch, algorithm):
    settings = SMALL | {"algorithm": algorithm, "steps": 6000, "tables": 64, "exact": False}
    settings |= {"rules": ["train-0", "train-1", "test-0"], "opponents": ["self", "past", "eager"]}
    unbroken, update = st.train(**settings, pool_every=1000), Trainee.update

    def interrupted(trainee):
        before = trainee.progress
        update(trainee)
        if before < 0.4 <= trainee.progress:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Trainee, "update", interrupted)
    with pytest.raises(KeyboardInterrupt):
        st.train(**settings, pool_every=1000, out="cut")
    runs = unbroken, st.train(resume="cut")
    np.testing.assert_equal(*(read_arrays(it.policy_file, "policy")[0] for it in runs))


def test_a_list_is_played_at_three_players():
    games = [sd.Rules.preset(it, num_players=3) for it in ("tiny", "test-1")]
    agent, coin = any_game_network(), load("random")
    exact = [
        values(rules, [agent if it == place else coin for it in range(3)])[place].upper
        for rules in games
        for place in range(3)
    ]
    played = play_match(games, agent, coin, deals=100_000).overall
    assert played.mean == pytest.approx(np.mean(exact), abs=2 * played.margin)
    assert played.margin < abs(played.mean) / 4


@pytest.mark.slow
def test_a_list_is_learnt_at_three_players(cli):
    games = [sd.Rules.preset(it, num_players=3) for it in ("tiny", "test-1")]
    run = st.train(**SMALL | {"rules": games}, algorithm="mmd", steps=300_000)
    assert run.curve[-1]["exploitability"] == pytest.approx(exploitability(games, run.policy).upper)
    assert run.curve[-1]["exploitability"] < 0.8 * run.curve[0]["exploitability"]


@pytest.mark.parametrize("algorithm", ["nfsp", "psro"])
def test_a_learner_that_cannot_says_why(refused, algorithm):
    assert "list" in refused("train", "rules=train", f"algorithm={algorithm}")


@pytest.mark.slow
def test_a_users_own_sb3_model_needs_no_glue(cli):
    from sb3_contrib import MaskablePPO

    from smackdown_training.sb3 import SmackdownVecEnv, as_policy

    for env in (SmackdownVecEnv(8, "train"), gymnasium.make(ENV_ID, rules="train:3")):
        model = MaskablePPO("MlpPolicy", env, n_steps=16, batch_size=16, seed=0).learn(16)
        model.save("model.zip")
        figure = exploitability("test-17", as_policy(model))
        assert figure == exploitability("test-17", load("sb3:model.zip"))
        assert 0.3 < figure.upper < 3


@pytest.mark.slow
def test_a_sweep_plots_both_figures_against_the_number_of_games(cli):
    Path("plan.yaml").write_text(
        "settings: {algorithm: mmd, steps: 2e4, reports: 1, eval_deals: 100, pictures: false}\n"
        "games: {one: {rules: 'train:1'}, three: {rules: 'train:3'}}\n"
        "seeds: [0]\nplot_against: games\n"
    )
    assert "on validation" in cli("sweep", "plan.yaml").out
    with Path("sweeps/plan/trend.csv").open() as file:
        assert sorted(float(it["games"]) for it in csv.DictReader(file)) == [1, 1, 3, 3]
