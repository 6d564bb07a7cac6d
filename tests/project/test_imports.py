import importlib
import re

import pytest

from support import FIXTURES, python

LOADED = "import sys; print(*sys.modules)"
PUBLIC = [
    *(f"smackdown_env{it}" for it in ("", ".batch", ".solver", ".openspiel", ".jax")),
    *(f"smackdown_training{it}" for it in ("", ".matches", ".sb3")),
    "smackdown_agents",
]


@pytest.mark.parametrize("name", PUBLIC)
def test_every_name_that_the_latest_release_documented_is_still_there(name):
    module = importlib.import_module(name)
    assert all(hasattr(module, each) for each in module.__all__)
    sections = (FIXTURES / "documented-v5/reference.md").read_text().split("\n## ")
    for table in (it for it in sections if it.startswith(f"{name}\n")):
        listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.*?) \|", table, re.M)))
        assert listed and set(listed) <= set(module.__all__)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        (
            "import smackdown_agents as a; a.load('ppo-classic')",
            "numba torch pygame PIL matplotlib jax transformers",
        ),
        ("from smackdown_env.jax import make; make('train:3')", "numba torch"),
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
