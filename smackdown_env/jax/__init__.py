"""The game in JAX: pure functions, which `jit`, `vmap` and `scan` take. It needs the `jax` extra.

The rules are in `deal.py`, and the env that users hold is in `env.py`.
"""

from importlib.util import find_spec

if not find_spec("jax"):
    raise ModuleNotFoundError(
        'smackdown_env.jax needs the jax extra: pip install ".[jax]" in a clone', name="jax"
    )

from smackdown_env.jax.env import Env, make
from smackdown_env.jax.state import State

__all__ = ["Env", "State", "make"]
