import numpy as np
import pytest
import torch

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.observation import read_part
from smackdown_env.solver import exploitability
from smackdown_training.learners.mmd import MMD
from smackdown_training.learners.models.perceptron import Perceptron
from smackdown_training.learners.policy_gradient.loss import policy_gradient
from smackdown_training.learners.policy_gradient.loss_kernel import Coefficients
from smackdown_training.learners.psro import equilibrium_of
from smackdown_training.matches import play_match
from smackdown_training.runs.trainee import Trainee
from smackdown_training.settings.reading import make_settings


def shaken(rules, hidden, seed):
    rng = np.random.default_rng(seed)
    model = Perceptron(rules, hidden, rng)
    for part in model.network.parts().values():
        part += rng.normal(size=part.shape) * 0.2
    return model


def features_of(model, observations):
    rows, activations = model.network.new_cache(max(65, len(observations)))
    model._outputs(observations, (rows, activations))
    return rows[: len(observations)].astype(np.int64)


def in_torch(model, features):
    parts = {
        k: torch.tensor(v.copy(), requires_grad=True) for k, v in model.network.parts().items()
    }
    x = parts["embedding"][torch.tensor(features)].sum(1)
    for depth in range(len(model.network.hidden)):
        x = x.relu() @ parts[f"layer.{depth}.weight"].T + parts[f"layer.{depth}.bias"]
    return parts, x


@pytest.mark.parametrize(
    ("game", "players", "hidden"),
    [("trap", 2, [32, 32]), ("bluff", 5, [20, 7, 33]), ("classic", 3, [5])],
)
def test_gradients_and_adam_agree_with_torch(game, players, hidden):
    rules, coefs = sd.Rules.preset(game, num_players=players), Coefficients(0.3, 0.7, 0.5, 0.6)
    model, magnet = shaken(rules, hidden, 0), shaken(rules, hidden, 1)
    choices = st.Collector(rules, 77).play(model.policy(), np.random.default_rng(0))
    features = features_of(model, choices.observations)
    parts, outputs = in_torch(model, features)
    own, attracting = (
        torch.distributions.Categorical(logits=it[:, :2])
        for it in (outputs, in_torch(magnet, features)[1].detach())
    )
    np.testing.assert_allclose(own.probs[:, 0].detach(), choices.chances, atol=1e-5)
    values, returns = outputs[:, 2], choices.payoffs.copy()
    for row, later in reversed(list(enumerate(choices.following))):
        if later >= 0:
            returns[row] = 0.4 * values[later].item() + 0.6 * returns[later]
    advantage = torch.tensor(returns) - values
    loss = -advantage.detach() * own.log_prob(torch.tensor(~choices.declared).long())
    loss += -0.3 * own.entropy() + 0.7 * torch.distributions.kl_divergence(own, attracting)
    (loss + 0.5 * advantage**2 / 2).mean().backward()

    gradient = policy_gradient(model, choices, coefs, magnet)
    for name, ours in model.network.parts(gradient).items():
        np.testing.assert_allclose(ours / len(choices), parts[name].grad, atol=2e-5)
        parts[name].grad = torch.tensor(ours / len(choices))
    adam = torch.optim.Adam(parts.values(), lr=0.01)
    for _ in range(3):
        adam.step(), model.step(gradient, len(choices), 0.01)
    for name, ours in model.network.parts().items():
        np.testing.assert_allclose(ours, parts[name].detach(), atol=1e-5)


def test_the_features_tell_apart_just_what_a_symmetric_policy_may():
    rules = sd.Rules.preset("bluff", num_players=3)
    model = shaken(rules, [8], 0)
    seen = (
        st.Collector(rules, 3000)
        .play(lambda o, m: m * [0, 0.1, 0.9], np.random.default_rng(0))
        .observations
    )
    features, ranks = features_of(model, seen), read_part(STANDARD_DECK, seen, "ranks")
    for group in ([0, 2], [4, 6], [1, 3, 5, 7], [10, 11]):
        ranks[:, group] = np.sort(ranks[:, group], axis=1)
    distinct = [len(np.unique(it, axis=0)) for it in (features, np.hstack([ranks, seen[:, 13:]]))]
    assert (
        distinct[0]
        == distinct[1]
        == len(np.unique(np.hstack([features, ranks, seen[:, 13:]]), axis=0))
    )
    assert features.max() < model.network.features


def test_threaded_self_play_makes_the_same_steps_as_the_plain_update():
    settings = make_settings(
        {"algorithm": "mmd", "rules": "bluff", "tables": 200, "magnet_every": 2, "magnet_step": 0.3}
    )
    quick, plain, coefs = MMD(settings), MMD(settings), Coefficients(0.1, 0.5, 0.5, 0.8)
    plain._collector, seeds = st.Collector(plain.rules, 200), []
    for _ in range(5):
        seeds.append([np.random.default_rng(len(seeds)).integers(1 << 63)])
        plain.rng = np.random.default_rng(len(seeds) - 1)
        plain._step(coefs, 0.01)
    quick._self_play.run(np.array(seeds), coefs, 0.01, 2, 0.3)
    np.testing.assert_allclose(quick.model.arrays, plain.model.arrays, atol=1e-5)
    np.testing.assert_allclose(quick.magnet.arrays, plain.magnet.arrays, atol=1e-5)


def trained(fixed=(), **settings):
    trainee = Trainee(make_settings(settings), dict(fixed))
    while trainee.progress < 1:
        trainee.update()
    return trainee.policy()


def test_threads_change_no_result():
    one, many = (trained(algorithm="mmd", tables=2048, steps=1e5, threads=n) for n in (1, 3))
    assert one.weights.tolist() == many.weights.tolist()


@pytest.mark.parametrize(
    ("settings", "most"),
    [
        ({"algorithm": "mmd", "rules": "trap", "steps": 4e6}, 0.006),
        ({"algorithm": "mmd", "rules": "bluff", "steps": 3e6}, 0.15),
        ({"algorithm": "nfsp", "rules": "trap", "steps": 2e6}, 0.05),
        ({"algorithm": "psro", "rules": "trap", "steps": 1.3e6, "oracle_steps": 3e5}, 0.05),
    ],
)
@pytest.mark.slow
def test_short_runs_learn(settings, most):
    assert exploitability(settings["rules"], trained(**settings)).upper < most


@pytest.mark.parametrize(("game", "players"), [("trap", 3), ("bluff", 12)])
def test_it_learns_against_fixed_opponents_at_any_size(game, players):
    rules, random = sd.Rules.preset(game, num_players=players), load("random")
    settings = {"rules": game, "num_players": players, "opponents": "random", "steps": 3e5}
    score = play_match(
        rules, trained({"random": random}, algorithm="mmd", **settings), random
    ).overall
    assert score.mean > 3 * score.margin


@pytest.mark.parametrize("players", [2, pytest.param(4, marks=pytest.mark.slow)])
def test_an_exploiter_nears_the_exact_figure_from_below(players):
    rules, eager = sd.Rules.preset("trap", num_players=players), load("eager")
    found, exact = st.exploit(rules, eager, steps=500_000 * players), exploitability(rules, eager)
    assert 0.85 * exact.upper < found.lower_bound < exact.upper
    assert "95% confidence" in str(found)


def test_psros_table_solver_on_rock_paper_scissors_with_a_dud():
    wins = np.array([[0, -1, 2, 1], [1, 0, -1, 1], [-2, 1, 0, 1], [-1, -1, -1, 0.0]])
    assert equilibrium_of(wins) == pytest.approx([0.25, 0.5, 0.25, 0])
