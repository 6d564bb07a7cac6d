import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.observation import read_part
from smackdown_env.solver import value
from smackdown_training import Collector
from smackdown_training.learners.nfsp import Buffer
from support import Quirky, any_rules, seeds


@given(any_rules(), seeds, st.booleans())
def test_each_choice_leads_to_the_same_players_next(rules, seed, alone):
    policy, other = Quirky(seed), None if alone else sd.Pool([Quirky(1), load("never")])
    everyone = Collector(rules, 300).play(policy, np.random.default_rng(seed), other)
    it = everyone.made_by(policy)
    assert alone or not it.players.any()
    np.testing.assert_allclose(
        it.chances, policy(it.observations, np.tile([0, 1, 1], (len(it), 1)))[:, 1], atol=1e-6
    )
    rows = {}
    for row, key in enumerate(zip(it.deals, it.players, strict=True)):
        rows.setdefault(key, []).append(row)
    for own in rows.values():
        assert it.following[own].tolist() == [*own[1:], -1]
        assert len(set(it.payoffs[own])) == 1
        assert not it.declared[own[:-1]].any()
        assert (
            np.diff(read_part(STANDARD_DECK, it.observations[own], "ranks"), axis=0).min(initial=0)
            == 0
        )
    assert it.returns(np.ones(len(it)), 1).tolist() == pytest.approx(it.payoffs.tolist(), abs=1e-5)


def test_its_payoffs_agree_with_the_solver():
    rules, policy = sd.Rules(penalty=2, max_rounds=2, wager=1), Quirky(3)
    it = Collector(rules, 200_000).play(policy, np.random.default_rng(0))
    firsts = it.payoffs[:200_000]  # with a wager, every deal begins with a choice
    assert value(rules, policy, policy).lower == pytest.approx(
        float(firsts.mean()), abs=4 * float(firsts.std()) / 447
    )
    assert it.declared.mean() == pytest.approx(it.chances.mean(), abs=0.003)


def test_a_reservoir_keeps_an_even_sample_and_a_replay_the_latest():
    rng, buffers = (
        np.random.default_rng(0),
        [Buffer(2000, it, declared=np.int64) for it in (True, False)],
    )
    for start in range(0, 30_000, 300):
        for buffer in buffers:
            buffer.add(rng, declared=np.arange(start, start + 300))
    even, latest = (buffer.state()["declared"] for buffer in buffers)
    assert np.bincount(even // 10_000).tolist() == pytest.approx([667] * 3, abs=70)
    assert sorted(latest) == list(range(28_000, 30_000))
