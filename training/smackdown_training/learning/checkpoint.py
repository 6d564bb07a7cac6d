"""All that a run needs to carry on exactly, as arrays and JSON in one file."""

import dataclasses
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import torch

from smackdown_agents.files import Curve, layer_arrays, network_from
from smackdown_agents.storage import Arrays, read_arrays, write_arrays
from smackdown_env.batch.records import BLOCK
from smackdown_env.errors import SmackdownError
from smackdown_training.learning.learner import Learner
from smackdown_training.settings import PAST

_FIELDS = BLOCK.names or ()
_REPLAY = ("observations", "next_observations", "actions", "rewards", "dones")


def _live_arrays(learner: Learner) -> Arrays:
    """Views of the learner's state: read to save it, and written into to restore it."""
    model, tables = learner.model, learner.env.tables
    arrays = {f"model.{name}": each.numpy() for name, each in model.policy.state_dict().items()}
    arrays |= {"hands": tables.engine.hands, "seated": tables.seated[:, 1:]}
    arrays["episode_starts"] = model._last_episode_starts
    if learner.settings.algorithm == "dqn":
        arrays |= {f"replay.{name}": getattr(model.replay_buffer, name) for name in _REPLAY}
    return arrays


def _counters(learner: Learner) -> dict[str, tuple[Any, str]]:
    model = learner.model
    counters = {
        "steps": (model, "num_timesteps"),
        "updates": (model, "_n_updates"),
        "deals": (learner.env, "deals"),
        "winnings": (learner.env, "winnings"),
        "frozen": (learner.rivals, "frozen"),
        "opponents_rng": (learner.env.tables.rng.bit_generator, "state"),
    }
    if learner.settings.algorithm == "dqn":
        counters["calls"] = model, "_n_calls"
        counters["replay_position"] = model.replay_buffer, "pos"
        counters["replay_full"] = model.replay_buffer, "full"
    return counters


def _fingerprint(learner: Learner, arrays: Arrays) -> dict[str, Any]:
    """The compiled engine trusts its state, so it must come back unharmed, to the same game."""
    settings = learner.settings
    return dataclasses.asdict(settings.game) | {
        "algorithm": settings.algorithm,
        "opponents": [name == PAST for name in settings.opponents],
        "pool_size": settings.pool_size,
        "checksum": zlib.crc32(b"".join(arrays[name].tobytes() for name in sorted(arrays))),
    }


def save_checkpoint(path: Path, learner: Learner, curve: Curve, seconds: float) -> None:
    arrays = _live_arrays(learner) | {"torch_rng": torch.get_rng_state().numpy()}
    arrays |= {f"tables.{name}": learner.env.tables.engine.read(name) for name in _FIELDS}
    for index, state in learner.model.policy.optimizer.state_dict()["state"].items():
        arrays |= {f"optimizer.{index}.{name}": each.numpy() for name, each in state.items()}
    for slot, network in enumerate(learner.rivals.past):
        arrays |= layer_arrays(network, f"past.{slot}")
    _, arrays["numpy_rng"], *position = np.random.get_state()  # type: ignore[assignment]  # noqa: NPY002
    about = {name: getattr(*where) for name, where in _counters(learner).items()}
    about |= {"numpy_rng": position, "past": len(learner.rivals.past)}
    about["fingerprint"] = _fingerprint(learner, arrays)
    write_arrays(path, "checkpoint", arrays, about | {"curve": curve, "seconds": seconds})


def load_checkpoint(path: Path, learner: Learner) -> tuple[Curve, float]:
    """Restore a new learner. Returns the metrics so far, and the seconds that they took."""
    arrays, about = read_arrays(path, "checkpoint")
    try:
        _restore(learner, arrays, about)
        return about["curve"], about["seconds"]
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise SmackdownError(
            f"{path} is damaged, or does not fit the config beside it: {error}"
        ) from None


def _restore(learner: Learner, arrays: Arrays, about: dict[str, Any]) -> None:
    for name, expected in _fingerprint(learner, arrays).items():
        if about["fingerprint"][name] != expected:
            raise ValueError(f"they differ in {name}")
    model = learner.model
    learner.env.reset()
    model._last_episode_starts = np.zeros(learner.env.num_envs, dtype=np.bool_)
    for name, live in _live_arrays(learner).items():
        if live.shape != arrays[name].shape:
            raise ValueError(f"{name} has shape {arrays[name].shape}, not {live.shape}")
        live[...] = arrays[name]
    for name in _FIELDS:
        learner.env.tables.engine.write(name, arrays[f"tables.{name}"])
    model._last_obs = learner.env.tables.observe()
    for name, where in _counters(learner).items():
        setattr(*where, about[name])

    optimizer = model.policy.optimizer.state_dict()
    for name, array in arrays.items():
        if name.startswith("optimizer."):
            _, index, part = name.split(".")
            optimizer["state"].setdefault(int(index), {})[part] = torch.tensor(array)
    model.policy.optimizer.load_state_dict(optimizer)

    greedy = learner.policy().greedy
    learner.rivals.past = [
        network_from(arrays, f"past.{at}", greedy) for at in range(about["past"])
    ]
    torch.set_rng_state(torch.tensor(arrays["torch_rng"]))
    state: Any = ("MT19937", arrays["numpy_rng"], *about["numpy_rng"])
    np.random.set_state(state)  # noqa: NPY002
