"""The learning figures: whole `smackdown train` commands, one at a time, for three seeds.

From the root of the project, name the runs to make, or none for all of them (about 20 minutes).
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from smackdown_agents import load
from smackdown_env.solver import mistakes
from smackdown_training.run_folder import new_folder

RUNS = {
    name: ["--config", f"configs/{name}.yaml"] for name in ("classic", "trap", "exploit", "trap-4p")
}
RUNS |= {name: ["rules=trap", f"algorithm={name}"] for name in ("a2c", "dqn")}


def shortfall(folder: Path) -> float:
    """Over the whole game, which takes a minute: the run's own report has only bounds."""
    found = mistakes("classic", load(folder), load("threshold:Q-K"), tolerance=0)
    return sum(mistake.loss for mistake in found)


def figure(name: str, folder: Path) -> tuple[str, float]:
    results = json.loads((folder / "results.json").read_bytes())
    if name == "exploit":
        return "short of the best response by", shortfall(folder)
    if name == "trap-4p":
        scores = [match["simulated"]["overall"] for match in results["results"]]
        return "lowest end of any interval", min(it["mean"] - it["margin"] for it in scores)
    return "exploitability at most", results["exploitability"]["upper"]


def main() -> None:
    folder = new_folder(Path("runs"), "learning")
    for name in sys.argv[1:] or RUNS:
        figures, times = [], []
        for seed in range(3):
            out, start = folder / f"{name}-{seed}", time.perf_counter()
            flags = [*RUNS[name], "--seed", str(seed), "--out", str(out)]
            command = [sys.executable, "-m", "smackdown_training", "train", *flags]
            subprocess.run(command, capture_output=True, check=True)
            times.append(time.perf_counter() - start)
            what, number = figure(name, out)
            figures.append(number)
        each, median = ", ".join(f"{it:.5f}" for it in figures), statistics.median(figures)
        print(f"{name}: {what} {median:.5f} ({each}), {statistics.median(times):.0f} s", flush=True)


if __name__ == "__main__":
    main()
