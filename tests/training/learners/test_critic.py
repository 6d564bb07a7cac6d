"""`mmd`'s centralised critic."""

import numpy as np
import pytest

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load
from smackdown_agents.network import features
from smackdown_env.game.task import Task
from smackdown_env.solver import TabularGame, exploitability
from smackdown_training.learners.policy_gradient.critic import Critic

SMALL = {"algorithm": "mmd", "reports": 1, "eval_deals": 100, "pictures": False, "quiet": True}


def wary(observations, masks):
    declares = 0.25 * masks[:, 1]
    return np.stack([masks[:, 0], declares, masks[:, 2] - declares], axis=1)


def test_it_takes_noise_out_of_the_gradient_and_leaves_its_mean_the_exact_one():
    task, rng = Task.of("tiny").in_stakes(), np.random.default_rng(0)
    critic, collector = Critic(task, [32, 32], rng), st.Collector(task, 500, states=True)
    for _ in range(200):
        critic.assess(collector.play(wary, rng), 0.8, 0.01)
    choices = st.Collector(task, deals := 100_000, states=True).play(wary, rng)
    returns, baselines = critic.assess(choices, 1, 0.01)

    game = TabularGame("tiny")
    exact = game.counterfactuals(np.full(len(game.places), 0.25))
    slopes = exact.reach * 0.25 * 0.75 * (exact.declare_value - exact.pass_value)
    row_of = {it.tobytes(): at for at, it in enumerate(game.observations)}
    rows = np.array([row_of[it.tobytes()] for it in choices.observations])
    sampled = (choices.declared - 0.25) * (returns - baselines)
    errors = np.bincount(rows, sampled) / deals - slopes
    assert (np.abs(errors) < 4 * np.sqrt(np.bincount(rows, sampled**2)) / deals).all()

    best_blind_value = (np.bincount(rows, returns) / np.bincount(rows))[rows]
    blind = (choices.declared - 0.25) * (returns - best_blind_value)
    assert np.mean(sampled**2) < 0.7 * np.mean(blind**2)


def test_it_reads_the_choosers_hand_first():
    task = Task.of(sd.Rules.preset("bluff", num_players=3))
    choices = st.Collector(task, 50, states=True).play(wary, np.random.default_rng(0))
    views = (
        Critic(task, [4], np.random.default_rng(0))
        ._every_view(choices)
        .reshape(len(choices), 3, -1)
    )
    assert set(choices.players) == {0, 1, 2}
    assert np.array_equal(views[:, 0], features(task.game.deck, choices.observations))
    assert (views[:, 1] != views[:, 0]).any(axis=1).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"rules": "tiny", "opponents": ["self", "past", "eager"], "pool_every": 500},
        {"rules": "train:3", "held_out": None},
    ],
)
def test_it_resumes_exactly(cli, interrupt, settings):
    settings = settings | SMALL | {"critic": [8], "tables": 64, "steps": 3000}
    interrupt()
    with pytest.raises(KeyboardInterrupt):
        st.train(out="cut", **settings)
    resumed, unbroken = st.train(resume="cut", quiet=True), st.train(**settings)
    assert resumed.exploitability == unbroken.exploitability
    assert unbroken.exploitability != st.train(**settings | {"critic": None}).exploitability


@pytest.mark.slow
def test_a_run_learns_more_from_the_same_steps_with_it(cli):
    runs = (st.train(rules="tiny", critic=it, steps=2e6, **SMALL) for it in ([32, 32], None))
    with_it, without = (exploitability("tiny", load(it.folder)).upper for it in runs)
    assert with_it < without < 0.06
