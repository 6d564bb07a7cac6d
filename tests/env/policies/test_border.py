from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.policies.policy import declaring_with
from smackdown_env.solver import explain, exploitability, symmetrised
from smackdown_training import Collector
from smackdown_training.matches import play_match
from support import ENV_ID

FAULTS = {
    "shape": lambda o, m: m[:, :2],
    "be finite": lambda o, m: m * np.nan,
    "sum to 1": lambda o, m: m * 1.0,
    "not be negative": lambda o, m: m * [0, 2, -1],
    "masked action": lambda o, m: np.full(m.shape, 1 / 3),
    r"raised ZeroDivisionError.*test_border.py, line": lambda o, m: 1 / 0,
    "not an array": lambda o, m: "declare",
}
USES = {
    "solver": lambda policy: exploitability("trap", policy),
    "match": lambda policy: play_match("trap", policy, policy),
    "vector": lambda policy: gymnasium.make_vec(ENV_ID, 64, opponent=policy).reset(seed=0),
    "single": lambda policy: gymnasium.make(ENV_ID, opponent=policy).reset(
        seed=0, options={"dealer": 0, "hands": [None, "A A 2 3"]}
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("use", USES)
def test_every_user_of_a_policy_checks_its_answer(fault, use):
    with pytest.raises(sd.SmackdownError, match=fault):
        USES[use](FAULTS[fault])


def test_a_policy_cannot_change_the_mask_that_it_is_held_to():
    def cheat(observations, masks):
        masks[:] = 1
        return np.tile([1, 0, 0], (len(masks), 1))

    with pytest.raises(sd.SmackdownError, match="masked"):
        exploitability("trap", cheat)


SHORT = sd.Rules.preset("trap", max_rounds=3)
SHORT_BLUFF = sd.Rules.preset("bluff", max_rounds=2)


def coin(observations, masks):
    return masks / masks.sum(axis=1, keepdims=True)


def broken_with_a_wager(observations, masks):
    if observations.shape[1] == 28:
        return undefined  # noqa: F821
    return coin(observations, masks)


def misshapen_when_answering(observations, masks):
    if observations[:, 27:].any():
        observations @ np.ones(27)
    return coin(observations, masks)


@pytest.mark.parametrize(
    ("policy", "error"), [(broken_with_a_wager, "NameError"), (misshapen_when_answering, "matmul")]
)
def test_an_error_in_the_branch_for_a_wager_reaches_the_user(policy, error):
    for use in (exploitability, lambda rules, it: play_match(rules, it, it)):
        with pytest.raises(sd.SmackdownError, match=error):
            use(SHORT_BLUFF, policy)


def test_a_function_for_the_other_kind_of_game_plays_only_if_it_is_adapted(cli):
    Path("narrow.py").write_text(
        "def policy(o, m):\n    return o.reshape(len(m), 27)[:, :3] * 0 + [0, 1, 0]"
    )
    words = "--rules", "bluff", "--max-rounds", 2, "--deals", 9
    assert "reshape" in cli("evaluate", "narrow:policy", *words, status=1).err
    assert "made_for" in cli("evaluate", "adapted:narrow:policy", *words, status=1).err
    Path("told.py").write_text(f"{Path('narrow.py').read_text()}\npolicy.made_for = 'trap'")
    same = exploitability(SHORT_BLUFF, load("threshold:2-4"))
    assert str(same) in cli("evaluate", "adapted:told:policy", *words).out


def test_a_policy_may_change_and_keep_its_arguments():
    kept = []

    def vandal(observations, masks):
        answer = coin(observations, masks)
        kept.extend([observations, masks])
        for array in kept[-6:]:
            array *= 4
        return answer

    rival = load("threshold:Q-K")
    for use in (
        lambda pool: exploitability(SHORT, pool),
        lambda pool: explain(SHORT, pool, "Q K 2 3 9 9").pass_value,
        lambda pool: play_match(SHORT, pool, rival, deals=999),
        lambda pool: Collector(SHORT).play(pool, np.random.default_rng(0)).observations.sum(),
    ):
        assert use(sd.Pool([vandal, rival])) == use(sd.Pool([coin, rival]))


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize(
    "score",
    [
        lambda o: o[:, 20] - o[:, 20].mean(),  # the batch's share of A-A
        lambda o: o[:, 22] - o[:, 22].mean(),  # its mean round, where the solver's has only one
        lambda o: np.full(len(o), o[0, 21]),  # the place of its first row
        lambda o: np.full(len(o), 1 / len(o)),
    ],
)
def test_a_policy_that_answers_by_its_batch_is_refused(score, symmetric):
    def policy(observations, masks):
        return declaring_with(0.5 + np.tanh(score(observations)) / 2, masks)

    policy.symmetric = symmetric
    for player in (policy, symmetrised(policy), sd.Pool([load("eager"), policy])):
        with pytest.raises(sd.SmackdownError, match="not a function of the observation"):
            exploitability(SHORT, player)


@pytest.mark.parametrize("chance", [0.5, 0.002])
def test_a_policy_that_samples_inside_has_no_exact_figure(chance):
    rng = np.random.default_rng(0)
    with pytest.raises(sd.SmackdownError, match="not a function of the observation"):
        exploitability(SHORT, lambda o, m: np.eye(3)[np.where(rng.random(len(m)) < chance, 1, 2)])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_policy_may_return_any_tensor(dtype):
    logits = torch.tensor([-1e9, 0.3, 0], requires_grad=True)
    found = exploitability(SHORT, lambda o, m: logits.softmax(0).to(dtype).expand(len(m), 3))
    same = exploitability(SHORT, lambda o, m: m * [0, 0.574443, 0.425557])
    assert found == pytest.approx(same, abs=1e-4)
