"""Make the docs' pictures:  python scripts/pictures.py [NAME ...]

With no names it makes them all, which takes about an hour, most of it for the two sweeps.
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SMACKDOWN = "-m smackdown_training"
# Each picture's command, and the file that it writes. A sweep's folder is kept, so it can go on.
RECIPES = {
    "page.png": ("scripts/screenshot.py {to}/page.png", "{to}/page.png"),
    "table.gif": ("examples/animation.py {to}/table.gif", "{to}/table.gif"),
    "trap.png": (f"{SMACKDOWN} evaluate ppo-trap --plots {{to}}", "{to}/strategy.png"),
    "bluff.png": (f"{SMACKDOWN} evaluate mmd-bluff --plots {{to}}", "{to}/strategy.png"),
    "series.png": ("benchmarks/series.py {to}/series.png", "{to}/series.png"),
    "unseen.png": (f"{SMACKDOWN} sweep configs/unseen.yaml", "sweeps/unseen/trend.png"),
    "leaderboard.png": (
        f"{SMACKDOWN} sweep configs/leaderboard.yaml",
        "sweeps/leaderboard/curves.png",
    ),
}

for name in sys.argv[1:] or RECIPES:
    command, made = RECIPES[name]
    with tempfile.TemporaryDirectory() as folder:
        words = [word.format(to=folder) for word in shlex.split(command)]
        subprocess.run([sys.executable, *words], check=True)
        shutil.copy(made.format(to=folder), Path("docs/images") / name)
