"""Write a dataset of choices for offline learning:  python examples/offline_dataset.py data.npz

Each row is one choice by `ppo-trap`, with what that player was paid when the deal ended.
"""

import sys
from typing import Any

import numpy as np

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.batch import Tables

TABLES, STEPS = 4096, 50
policy, rng = load("ppo-trap", "trap"), np.random.default_rng(0)
tables = Tables("trap", TABLES, seed=0, skip_forced=True, on_tie="end")

step, played = tables.reset(), []
for _ in range(STEPS):
    chances = policy(step.observations, step.masks)[:, sd.Action.DECLARE]
    actions = np.where(rng.random(TABLES) < chances, sd.Action.DECLARE, sd.Action.PASS)
    before, step = step, tables.step(actions)
    played.append((before, chances, actions, step))

# Work backwards, so that each deal's payoffs are known. Deals that were cut off stay NaN.
payoffs, parts = np.full((TABLES, 2), np.nan), []
for before, chances, actions, after in reversed(played):
    payoffs[after.done] = after.rewards[after.done]
    paid = payoffs[np.arange(TABLES), before.players]
    kept = ~np.isnan(paid) & (before.masks[:, sd.Action.DECLARE] == 1)
    parts.append([column[kept] for column in (before.observations, chances, actions, paid)])

names = "observations", "chances", "actions", "payoffs"
data: dict[str, Any] = dict(zip(names, map(np.concatenate, zip(*parts, strict=True)), strict=True))
with open(sys.argv[1], "xb") as file:  # noqa: PTH123
    np.savez_compressed(file, **data)
print("choices written:", len(data["actions"]))
