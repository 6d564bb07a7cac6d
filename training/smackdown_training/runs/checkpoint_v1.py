"""Checkpoints of format version 1, which were all of SB3 learners and held the kernel's memory.

The numbers here describe those files, so they must not follow any change to the kernel.
"""

from typing import Any

import numpy as np

from smackdown_env.storage import Content
from smackdown_training.learners.interface import LearnerState

_COUNTERS = ("steps", "updates", "deals", "winnings", "opponents_rng")
_OF_DQN = ("calls", "replay_position", "replay_full")
_DECLARED = 1  # a table's status; 0 is in play


def state_from_v1(content: Content) -> LearnerState:
    def under(prefix: str) -> dict[str, Any]:
        named = content["arrays"].items()
        return {name.removeprefix(prefix): it for name, it in named if name.startswith(prefix)}

    arrays, tables = content["arrays"], under("tables.")
    greedy = content["fingerprint"]["algorithm"] == "dqn"
    place = tables["place"].astype(np.int8)
    games = {
        "hands": (arrays["hands"][..., None] >> 4 * np.arange(13) & 15).astype(np.int8),
        "first_mover": tables["first"],
        "place": place,
        "drawn": tables["clock"] % 2 == 1,
        "over": tables["status"] != 0,
        "declarer": np.where(tables["status"] == _DECLARED, place, -1),
        "folded": np.zeros(arrays["hands"].shape, dtype=np.bool_),
        "table_stream": tables["random"],
        "deal_stream": tables["shuffle"],
    }
    optimizer = {
        it: under(f"optimizer.{it}.") for it in {n.split(".")[0] for n in under("optimizer.")}
    }
    kept = ["seated", "episode_starts", *(f"replay.{name}" for name in under("replay."))]
    learner = {
        "torch": {"weights": under("model."), "optimizer": optimizer, "rng": arrays["torch_rng"]},
        "games": games,
        "arrays": {name: arrays[name] for name in kept},
        "counters": {name: content[name] for name in _COUNTERS + _OF_DQN * greedy},
        "numpy_rng": ["MT19937", arrays["numpy_rng"], *content["numpy_rng"]],
    }
    past = [
        [
            {f"layer.{name}": it for name, it in under(f"past.{slot}.").items()},
            {"kind": "network", "greedy": greedy},
        ]
        for slot in range(content["past"])
    ]
    return {
        "learner": learner,
        "opponents": {"frozen": content["frozen"], "past": past},
        "rng": np.random.default_rng(0).bit_generator.state,  # SB3 learners never draw from it
        **{name: content[name] for name in ("steps", "seconds", "curve")},
    }
