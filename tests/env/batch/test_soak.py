import numpy as np
import pytest

import smackdown_env as sd
from smackdown_env.batch import Tables
from smackdown_env.batch.layout import unpack_hands
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.observation import read_part
from support import DECLARE, PASS


def running_totals(tables):
    ranks = np.arange(13)
    return tables._engine.read("pile")[:, ranks % 2] >> ranks // 2 * 8 & 255


def check_cards_are_conserved(tables):
    engine = tables._engine
    held = unpack_hands(engine.read("hands")).sum(axis=1)
    undealt = np.diff(running_totals(tables), prepend=0)
    assert undealt.min() >= 0
    assert (held + undealt == 4).all()


@pytest.mark.parametrize("steps", [3_000_000, pytest.param(10_000_000, marks=pytest.mark.slow)])
def test_soak(steps):
    rng, count, length = np.random.default_rng(steps), 1000, 100
    for _ in range(steps // (count * length)):
        rules = sd.Rules(
            num_players=rng.integers(2, 13),
            stake=rng.choice([0.5, 1, 8]),
            penalty=rng.choice([0, 1, 2.5]),
            max_rounds=rng.choice([None, 1, 3, 6, 30]),
            wager=rng.choice([0, 0, 0.5, 4]),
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
            left = running_totals(tables)[:, -1]
            assert (read_part(STANDARD_DECK, step.observations, "stock")[:, 0] == left).all()
            check_cards_are_conserved(tables)
            games += step.done.sum()
        assert games > count


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 5, 12])
def test_soak_on_bluff(players):
    tables = Tables("bluff", 4000, players, skip_forced=True, strict=True, num_players=players)
    tables.reset()
    for _ in range(400):
        step = tables.step(tables.random_actions())
        assert not step.rewards.sum(axis=1).any()
        assert set(np.unique(step.rewards.min(axis=1))) <= {0, -1, -5}
        assert step.masks[:, DECLARE].all()
        check_cards_are_conserved(tables)
