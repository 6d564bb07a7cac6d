"""The language model's example, with one of the rewards that the manual compares.

python benchmarks/rewards.py ours|value|chance batch|group|none [THE EXAMPLE'S FLAGS]
"""

import runpy
import sys
from pathlib import Path
from typing import Any

from smackdown_agents.text import read_reply
from smackdown_env import Action
from smackdown_training import reply_reward


def paying(bold: Any, timid: Any, completions: Any, answers: Any, unreadable: float) -> list[float]:
    rewards = []
    for high, low, reply, words in zip(bold, timid, completions, answers, strict=True):
        paid = {Action.DECLARE: high, Action.PASS: low, None: unreadable}
        rewards.append(paid[read_reply(reply, words)] or 0.0)
    return rewards


def value(completions: Any, answers: Any, **row: Any) -> list[float]:
    return paying(row["declare_value"], row["pass_value"], completions, answers, -6)


def chance(completions: Any, answers: Any, equilibrium: Any, **_: Any) -> list[float]:
    return paying(equilibrium, [1 - it for it in equilibrium], completions, answers, -1)


reward = {"ours": reply_reward, "value": value, "chance": chance}[sys.argv.pop(1)]
example = runpy.run_path(str(Path(__file__).parent.parent / "examples/language_model.py"))
example["main"](reward, scale_rewards=sys.argv.pop(1))
