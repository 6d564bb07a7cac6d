"""The learning figures: whole `smackdown train` commands, one at a time, for three seeds.

From the root of the project, name the runs to make, or none for all of them (about 15 minutes).
The seeds are the outer loop, so that a drift in the machine's speed falls on all runs alike.
"""

import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import psutil

from smackdown_agents.files import POLICY_FILE, read_agent
from smackdown_training.runs.folder import new_folder

GOAL = 0.002
RUNS = {
    "ppo-trap": "rules=trap reports=40",
    "ppo-bluff": "rules=bluff",
    "mmd-quick": "--config configs/mmd-quick.yaml reports=40",
    "mmd-trap": "--config configs/mmd-trap.yaml",
    "mmd-bluff": "algorithm=mmd rules=bluff",
}


def measure(words: list[str], out: Path) -> dict[str, float]:
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "smackdown_training", "train", *words, "--out", str(out)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            peak = max(peak, child.memory_info().rss)
            time.sleep(0.2)
    curve = read_agent(out / POLICY_FILE).curve
    reached = (row["seconds"] for row in curve if row["exploitability"] <= GOAL)
    return {
        "exploitability": json.loads((out / "results.json").read_bytes())["exploitability"][
            "upper"
        ],
        "million choices a second": curve[-1]["steps"] / curve[-1]["seconds"] / 1e6,
        f"seconds to {GOAL}": next(reached, float("inf")),
        "seconds of learning": curve[-1]["seconds"],
        "seconds in all": time.perf_counter() - start,
        "GB": peak / 1e9,
    }


def main() -> None:
    folder, found = new_folder(Path("runs"), "learning"), defaultdict(list)
    for seed in range(3):
        for name in sys.argv[1:] or RUNS:
            found[name].append(
                measure([*RUNS[name].split(), f"seed={seed}"], folder / f"{name}-{seed}")
            )
    for name, rows in found.items():
        print(name)
        for key in rows[0]:
            figures = [row[key] for row in rows]
            each = ", ".join(f"{it:.3g}" for it in figures)
            print(f"  {key}: {statistics.median(figures):.3g} ({each})")


if __name__ == "__main__":
    main()
