"""What a newcomer waits for: each job with empty caches, and then again with full ones.

From the root of the project, name the jobs to run, or none for all of them.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import seconds_for

FIGURE = """
from smackdown_agents import load
from smackdown_env.solver import exploitability
exploitability("trap", load("mmd-trap"))
"""
HINT = """
import time
from fastapi.testclient import TestClient
from smackdown_training.web.app import make_app

client = TestClient(make_app([]), base_url="http://127.0.0.1")
def ask(method, path, body=None):
    while (reply := client.request(method, f"/api/{path}", json=body)).status_code == 202:
        time.sleep(0.1)
    return reply.raise_for_status().json()
game = ask("POST", "games", {"game": "trap", "players": 2, "opponents": ["mmd-trap"]})
ask("GET", f"games/{game['id']}/hint")
"""
JOBS = {
    "make train": ["training/train.py", "--out", "{out}"],
    "quick run": ["training/train.py", "--config", "configs/mmd-quick.yaml", "--out", "{out}"],
    "exact figure": ["-c", FIGURE],
    "first hint": ["-c", HINT],
}


def seconds_of(job: str, folder: Path, attempt: str) -> float:
    words = [word.replace("{out}", str(folder / attempt)) for word in JOBS[job]]
    caches = {"NUMBA_CACHE_DIR": str(folder / "numba"), "SMACKDOWN_CACHE": str(folder / "nash")}
    command, environment = [sys.executable, *words], os.environ | caches
    return seconds_for(
        lambda: subprocess.run(command, env=environment, check=True, capture_output=True)
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or JOBS:
        with tempfile.TemporaryDirectory() as scratch:
            first, later = (seconds_of(name, Path(scratch), it) for it in ("first", "later"))
        print(
            f"{name}: first {first:.1f} s, later {later:.1f} s, {first / later:.1f} times as long"
        )
