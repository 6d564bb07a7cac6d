import re
import warnings

import gymnasium
import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.policies.policy import declaring_with
from smackdown_env.solver import exploitability
from smackdown_training.matches import play_match
from support import ENV_ID, FIXTURES

EAGER, RANDOM = load("eager"), load("random")


def test_the_note_on_other_rules_comes_where_an_agent_is_seated():
    with warnings.catch_warnings(action="error"):
        nash, trained = load("nash", "classic"), load("ppo-trap")
        play_match("trap", trained, EAGER, deals=10)
    for seat in (
        lambda: play_match("trap", EAGER, nash, deals=10),
        lambda: exploitability("trap", nash),
        lambda: gymnasium.make(ENV_ID, rules="trap", opponent=nash),
    ):
        with pytest.warns(UserWarning, match="nash was made for classic.*playing trap"):
            seat()


def test_one_observation_gets_one_row():
    seen = sd.decision_observations("trap", [[0] * 9 + [1, 1, 1, 2]], 0)
    for agent in (EAGER, load("ppo-trap"), load("nash", "trap")):
        assert agent(seen[0][0], seen[1][0]).tolist() == agent(*seen)[0].tolist()


ONE_ROUND = sd.Rules.preset("bluff", max_rounds=1)


def test_nothing_stands_in_for_a_function_that_takes_another_size():
    def always(observations, masks):
        return declaring_with(1 + observations @ np.zeros(27), masks)

    with pytest.raises(sd.SmackdownError, match="the policy raised ValueError"):
        exploitability(ONE_ROUND, always)


@pytest.mark.parametrize(
    ("spec", "rules"),
    [
        ("ppo-trap", "bluff"),
        ("mmd-bluff", "trap"),
        (f"sb3:{FIXTURES}/own-model-v1.zip", "bluff"),
        (f"{FIXTURES}/table-v2.safetensors", "bluff"),
        (f"{FIXTURES}/mixture-v2.safetensors", "bluff"),
        (f"{FIXTURES}/solved-v1.safetensors", sd.Rules(3, penalty=1, max_rounds=2)),
    ],
)
def test_an_agent_with_gaps_is_refused_unless_it_is_adapted(spec, rules):
    for seat in (lambda: load(spec, rules), lambda: play_match(rules, load(spec), EAGER)):
        with pytest.raises(sd.SmackdownError, match=re.escape(f"adapted:{spec}")):
            seat()
    with warnings.catch_warnings(action="error"):
        assert play_match(rules, load(f"adapted:{spec}", rules), RANDOM, deals=99).deals >= 99


@pytest.mark.filterwarnings("ignore:.*was made for")
def test_an_agent_that_can_read_the_game_plays_it():
    assert exploitability(sd.Rules.preset("bluff", wager=2), load("mmd-bluff")).upper < 0.3
    assert exploitability(ONE_ROUND, load(FIXTURES / "table-v2.safetensors")).exact


@pytest.mark.parametrize("spec", ["nash", "known", "unseen", "bayes", "adapted:ppo-trap"])
def test_an_agent_that_is_made_for_one_game_needs_its_rules(spec):
    with pytest.raises(sd.SmackdownError, match="rules"):
        load(spec)
