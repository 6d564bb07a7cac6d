import random

import gymnasium
import numpy as np
import pytest
import torch

import smackdown_env as sd
from smackdown_agents import load, save
from smackdown_env.policies.actor import kept_apart
from smackdown_env.policies.policy import declaring_with
from smackdown_env.solver import exploitability, value
from smackdown_training import exploit
from smackdown_training.matches import play_match
from support import DECLARE, ENV_ID, PASS, Quirky


class Recorder(sd.Actor):
    """Declares at its second choice of an episode."""

    def __init__(self):
        self.views, self.resets = [], 0

    def reset(self):
        self.views, self.resets = [], self.resets + 1

    def act(self, view):
        assert view.legal_actions() == [DECLARE, PASS]
        assert all(it.place == view.place for it in self.views)
        self.views.append(view)
        return DECLARE if len(self.views) == 2 else PASS


class Bold(sd.Actor):
    def act(self, view):
        return DECLARE


def test_an_actor_in_several_seats_or_envs_is_never_in_two_deals_at_once():
    actor = Recorder()
    envs = [
        gymnasium.make(ENV_ID, rules="bluff", num_players=3, on_tie="end", opponent=actor)
        for _ in range(2)
    ]
    for seed in range(10):
        playing = {env: env.reset(seed=2 * seed + at)[1] for at, env in enumerate(envs)}
        while playing:
            for env in list(playing):
                *_, over, _, playing[env] = env.step(
                    np.flatnonzero(playing[env]["action_mask"])[-1]
                )
                if over:
                    del playing[env]
    assert actor.resets == 10


@pytest.mark.parametrize(
    "use",
    [
        lambda it: exploitability("trap", it),
        lambda it: sd.Pool([it]),
        lambda it: gymnasium.make_vec(ENV_ID, 2, opponent=it),
        lambda it: save(it, "nowhere", "trap"),
        lambda it: exploit("trap", it),
    ],
)
def test_where_only_a_policy_will_do(use):
    with pytest.raises(sd.SmackdownError, match="--choices"):
        use(Bold())


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda *_: 0, "returned 0"),
        (lambda *_: True, "True"),
        (lambda *_: 1 / 0, "actors.py, line"),
    ],
)
def test_an_actors_faults_get_one_line(monkeypatch, act, message):
    monkeypatch.setattr(Bold, "act", act)
    with pytest.raises(sd.SmackdownError, match=message):
        play_match("bluff", Bold(), load("random"), deals=4)


@pytest.mark.parametrize("rules", ["trap", "bluff", "classic"])
def test_a_match_against_a_policy_has_its_luck_taken_out(rules):
    eager, rival = load("eager"), load("threshold:6-8")
    first, second = value(rules, eager, rival).lower, -value(rules, rival, eager).upper
    found = play_match(rules, Bold(), rival, deals=1000)
    plain = play_match(rules, eager, rival, deals=1000)
    assert found.overall.margin < plain.overall.margin / 1.5
    for score, truth in zip(
        (*found.by_place, found.overall), (first, second, (first + second) / 2), strict=True
    ):
        assert score.mean == pytest.approx(truth, abs=1.5 * score.margin)
    other_side = play_match(rules, rival, Bold(), deals=1000).by_place[0]
    assert other_side.mean == pytest.approx(-second, abs=other_side.margin)


def test_a_score_without_luck_is_unbiased_for_an_actor_with_memory():
    rules, rival = sd.Rules.preset("bluff", max_rounds=2), Quirky(0, symmetric=True)

    def second_choice(observations, masks):
        cards = np.rint(4 * observations[:, :13].sum(axis=1))
        return declaring_with(cards + observations[:, 27] == 6, masks)

    truth = (
        value(rules, second_choice, rival).lower - value(rules, rival, second_choice).lower
    ) / 2
    score = play_match(rules, Recorder(), rival, deals=2000).overall
    assert score.mean == pytest.approx(truth, abs=score.margin)
    assert score.margin < 0.03


def test_actors_at_a_larger_table_and_against_a_sampling_policy():
    rules = sd.Rules.preset("trap", num_players=3)
    score = play_match(rules, Bold(), [Bold(), load("eager")], deals=9000).overall
    assert abs(score.mean) < 1.5 * score.margin < 0.05
    rng = np.random.default_rng(0)
    sampling = lambda o, m: np.eye(3)[rng.integers(1, 3, len(m))]  # noqa: E731
    assert play_match("trap", Bold(), sampling, deals=20).deals == 20


def test_an_actor_never_meets_a_deck_again():
    class Watching(Bold):
        hands = []

        def act(self, view):
            self.hands.append(view.hand)
            return DECLARE

    play_match("bluff", Watching(), Watching(), deals=40)
    assert len(set(Watching.hands)) > 0.9 * len(Watching.hands) == 72


@pytest.mark.parametrize(
    ("make", "draw"),
    [
        (np.random.default_rng, lambda it: it.random()),
        (np.random.RandomState, lambda it: it.random()),
        (random.Random, lambda it: it.random()),
        (lambda seed: torch.Generator().manual_seed(seed), lambda it: torch.rand((), generator=it)),
    ],
)
def test_each_copy_of_an_actor_has_luck_of_its_own_which_a_seed_fixes(make, draw):
    def draws():
        actor = Bold()
        actor.deep = {"rng": make(0)}
        return [float(draw(it.deep["rng"])) for it in kept_apart([actor] * 8)]

    assert len(set(draws())) == 8
    assert draws() == draws()
