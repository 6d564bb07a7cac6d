"""Exploitability on `test`, against the number of games that the example's network learnt from.

python benchmarks/unseen_games.py [PICTURE]
"""

import runpy
import sys
import time
from pathlib import Path

import numpy as np
import torch

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import exploitability
from smackdown_env.solver.equilibria.generation import threshold_exploitabilities
from smackdown_training.reports.figures import picture

COUNTS = (1, 3, 10, 30, 100, 200)
torch.set_num_threads(1)
example = runpy.run_path(str(Path(__file__).parent.parent / "examples/unseen_games.py"))
baselines = {
    "random": [exploitability(it, load("random")).upper for it in sd.games("test")],
    "each game's best threshold rule": [
        min(threshold_exploitabilities(it)) for it in sd.games("test")
    ],
}
print({name: round(float(np.mean(it)), 4) for name, it in baselines.items()})
found = []
for count in COUNTS:
    network, start = example["train"](sd.games("train")[:count]), time.perf_counter()
    found.append(example["grade"](network))
    print(f"{count} games: {np.mean(found[-1]):.4f}, graded in {time.perf_counter() - start:.1f} s")

if sys.argv[1:]:
    learnt = {f"learnt from {count}": it for count, it in zip(COUNTS, found, strict=True)}
    rows = [[name, *each] for name, each in (learnt | baselines).items()]
    header = ["agent", *(f"test-{at}" for at in range(100))]
    with picture(Path(sys.argv[1]), 6.5, 4, [header, *rows]) as figure:
        axes = figure.subplots()
        axes.plot(COUNTS, np.mean(found, axis=1), marker="o", label="one network")
        for at, (name, each) in enumerate(baselines.items(), start=1):
            axes.axhline(float(np.mean(each)), color=f"C{at}", linestyle="--", label=name)
        axes.set(xscale="log", xlabel="games of train learnt from", ylim=(0, None))
        axes.set(ylabel="stakes per deal", title="Mean exact exploitability on the games of test")
        axes.set_xticks(COUNTS, map(str, COUNTS))
        axes.legend()
