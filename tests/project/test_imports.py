import importlib
import os

import pytest

from support import python

LOADED = "import sys; print(*sys.modules)"
SURFACE = {
    "smackdown_env": "OBSERVATION_LAYOUT OBSERVATION_SIZE Action Combination Policy Pool Rules "
    "SmackdownError best_combination decision_observations env parallel_env",
    "smackdown_env.batch": "Step Tables",
    "smackdown_env.solver": "BestResponse Bounds Equilibrium MemoryLimitError Mistake "
    "best_response exploitability mistakes solve value",
    "smackdown_agents": "load save",
    "smackdown_training.matches": "Match Score play_match",
    "smackdown_training.sb3": "ExploitabilityCallback SmackdownVecEnv as_policy",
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
    ],
)
def test_what_stays_unloaded(code, unwanted):
    assert not set(python("-c", f"{code}; {LOADED}").split()) & set(unwanted.split())


def test_compiled_code_is_cached_between_runs():
    code = (
        "from smackdown_env.batch import Tables, kernel; t = Tables(count=1); t.reset(); "
        "t.step([0]); print(len(kernel.step_all.stats.cache_hits))"
    )
    python("-c", code)
    assert python("-c", code).strip() == "1"


def test_it_works_with_nowhere_to_cache():
    # This locator serves only notebooks, so Numba finds no folder, as on a read-only system.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    code = (
        "from smackdown_agents import load; from smackdown_env.solver import kernel, value; "
        "print(value('trap', load('eager'), load('eager')), kernel.own_column.stats.cache_path)"
    )
    assert python("-c", code, env=environment).strip() == "0.06939648 (exact) None"
