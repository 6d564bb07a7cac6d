"""The learning figures: whole `smackdown train` commands, one at a time, for three seeds.

Name the runs to make, or none for all of them (about 25 minutes).
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from smackdown_training.run_folder import new_folder

CONFIGS = Path(__file__).parent.parent / "configs"
RUNS = {
    name: ["--config", str(CONFIGS / f"{name}.yaml")]
    for name in ("classic", "trap", "exploit", "trap-4p")
}
RUNS |= {name: ["rules=trap", f"algorithm={name}"] for name in ("a2c", "dqn")}


def figure(name: str, results: dict[str, Any]) -> tuple[str, float]:
    if name == "exploit":
        match = results["results"][0]
        shortfall = match["best_response"]["upper"] - match["exact"]["lower"]
        return "short of the best response by at most", shortfall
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
            what, number = figure(name, json.loads((out / "results.json").read_bytes()))
            figures.append(number)
        each, median = ", ".join(f"{it:.5f}" for it in figures), statistics.median(figures)
        print(f"{name}: {what} {median:.5f} ({each}), {statistics.median(times):.0f} s", flush=True)


if __name__ == "__main__":
    main()
