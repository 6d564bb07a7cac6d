import importlib

import pytest

from support import python

LOADED = "import sys; print(*sys.modules)"
SURFACE = {
    "smackdown_env": "CHANCE OBSERVATION_LAYOUT OBSERVATION_SIZE Action Actor Combination Deck "
    "Policy Pool Record Rules SmackdownError State View best_combination decision_observations "
    "env games observation_layout observation_size parallel_env",
    "smackdown_env.openspiel": "from_openspiel rules_of to_openspiel",
    "smackdown_training": "Audit Choices Collector Learner LowerBound Regret Run Settings "
    "audit exploit module_policy positions regret reply_reward train",
    "smackdown_env.batch": "Step Tables",
    "smackdown_env.solver": "ActionValues BestResponse Bounds Equilibrium Explanation "
    "MemoryLimitError Mistake Worth action_values best_response explain exploitability "
    "generate information_states mistakes mixture solve symmetrised tabulate value values",
    "smackdown_agents": "TextActor TextPolicy load population save",
    "smackdown_training.matches": "Match Score play_match",
    "smackdown_training.sb3": "ExploitabilityCallback SmackdownVecEnv as_actor as_policy",
}


@pytest.mark.parametrize("name", SURFACE)
def test_the_public_surface(name):
    module = importlib.import_module(name)
    assert module.__all__ == SURFACE[name].split()
    assert all(hasattr(module, each) for each in module.__all__)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        (
            "import smackdown_agents as a; a.load('ppo-classic')",
            "numba torch pygame PIL matplotlib",
        ),
        ("import smackdown_training.cli", "numpy gymnasium rich"),
        (
            "from smackdown_training.cli import main; "
            "assert main(['evaluate', 'ppo-trap', '--deals', '99']) == 0",
            "torch stable_baselines3 pygame",
        ),
        (
            "import os, tempfile, smackdown_training as st; os.chdir(tempfile.mkdtemp()); "
            "st.train(algorithm='mmd', max_rounds=1, steps=99, eval_deals=100, quiet=True)",
            "torch stable_baselines3 fastapi pyspiel",
        ),
    ],
)
def test_what_stays_unloaded(code, unwanted):
    assert not set(python("-c", f"{code}; {LOADED}").split()) & set(unwanted.split())
