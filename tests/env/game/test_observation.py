import numpy as np
import pytest
from hypothesis import given

import smackdown_env as sd
from smackdown_env.game.observation import read_part
from support import DRAW, PASS, any_game, seeds


def test_a_known_observation():
    env = sd.env("trap", num_players=3)
    env.reset(seed=0, options={"dealer": 0, "hands": [None, None, "A A 2 3"], "stock": "7 2"})
    for action in (DRAW, PASS, DRAW):
        env.step(action)
    seen = env.observe("player_2")["observation"]
    parts = {name: seen[where].tolist() for name, where in sd.OBSERVATION_LAYOUT.items()}
    assert parts.pop("ranks") == [0.5, 0.25, *[0] * 10, 0.5]
    assert parts.pop("combination") == [0] * 7 + [1]
    expected = {"place": 1 / 11, "round": 0, "rounds_left": 6 / 22, "stock": 38 / 44}
    expected |= {"players": 3 / 12, "drawn": 1}
    assert {name: value for name, (value,) in parts.items()} == pytest.approx(expected)


@given(any_game(), seeds)
def test_decision_observations_are_what_the_env_shows(rules, seed):
    env = sd.env(rules)
    env.reset(seed=seed)
    for turn in range(rules.turns):
        env.step(DRAW)
        seen = env.last()[0]
        counts = read_part(rules.deck, seen["observation"][None], "ranks")
        observations, masks = sd.decision_observations(rules, counts, turn % rules.num_players)
        assert (observations.dtype, masks.dtype) == (np.float32, np.int8)
        assert observations[0].tolist() == seen["observation"].tolist()
        assert masks[0].tolist() == seen["action_mask"].tolist()
        env.step(PASS)


@pytest.mark.parametrize(
    ("counts", "place", "message"),
    [
        ([1] * 13, 0, "shape"),
        ([[0.5] * 13], 0, "integers"),
        ([[5] + [0] * 12], 0, "0 to 4, not 5"),
        ([[4] + [0] * 12], 0, "hand of 4 cards.*5 to 10"),
        ([[1] * 13], 0, "hand of 13 cards"),
        ([[4, 1] + [0] * 11], 2, "place"),
    ],
)
def test_impossible_decisions(counts, place, message):
    with pytest.raises(sd.SmackdownError, match=message):
        sd.decision_observations("trap", counts, place)
