import numpy as np
import pytest

import smackdown_env as sd
from smackdown_env.batch import Tables
from smackdown_env.batch.records import RANK_BITS
from smackdown_env.observation import read_part
from support import DECLARE, PASS


def check_cards_are_conserved(tables):
    engine = tables._engine
    held = (engine.hands[:, :, None] >> RANK_BITS * np.arange(13) & 15).sum(axis=1)
    undealt = np.diff(engine.read("pile")[:, :13], prepend=0)
    assert undealt.min() >= 0
    assert (held + undealt == 4).all()


@pytest.mark.parametrize("steps", [3_000_000, pytest.param(100_000_000, marks=pytest.mark.slow)])
def test_soak(steps):
    rng, count, length = np.random.default_rng(steps), 1000, 100
    for _ in range(steps // (count * length)):
        rules = sd.Rules(
            num_players=rng.integers(2, 13),
            stake=rng.choice([0.5, 1, 8]),
            penalty=rng.choice([0, 1, 2.5]),
            max_rounds=rng.choice([None, 1, 3, 6, 30]),
            on_tie=rng.choice(["redeal", "end"]),
        )
        tables = Tables(rules, count, rng.integers(1 << 60), rng.random() < 0.5, strict=True)
        tables.reset()
        shy, games = rng.random(count) < 0.3, 0  # tables that play to the end of the stock
        for _ in range(length):
            actions = tables.random_actions()
            step = tables.step(np.where(shy & (actions == DECLARE), PASS, actions))
            assert 0 <= step.observations.min() <= step.observations.max() <= 1
            assert not step.rewards.sum(axis=1).any()
            assert not step.rewards[~step.done].any()
            assert (
                read_part(step.observations, "stock")[:, 0] == tables._engine.read("left")
            ).all()
            check_cards_are_conserved(tables)
            games += step.done.sum()
        assert games > count
