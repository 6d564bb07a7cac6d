"""One trial, on whatever machine it is sent to. Its run folder comes back as bytes.

Training gets a process of its own. So a crash fails only this trial, and trials that share a
worker share no random state.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from smackdown_agents.specs import is_sb3
from smackdown_env.errors import SmackdownError
from smackdown_training.cli import guarded
from smackdown_training.run_folder import CONFIG, create_run
from smackdown_training.settings import load_settings
from smackdown_training.sweep.plan import Trial

Files = dict[str, bytes]


def run_trial(trial: Trial) -> Files:
    with tempfile.TemporaryDirectory(prefix="smackdown-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        (scratch / CONFIG).write_bytes(_unpack(trial, scratch).encode())
        command = [sys.executable, "-P", "-m", __name__, name]
        with (scratch / "log").open("wb") as log:
            child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)
        assert child.stdin is not None
        with child.stdin:
            status = child.wait()
        output = (scratch / "log").read_bytes()
        if status < 0:
            raise SmackdownError(f"killed by signal {-status}")
        if status:
            lines = output.decode(errors="replace").strip().splitlines() or [f"exit {status}"]
            raise SmackdownError(lines[-1].removeprefix("error: "))
        folder = scratch / "run"
        paths = (path for path in folder.rglob("[!.]*") if path.is_file())
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    return files | {CONFIG: trial.settings.to_yaml().encode(), "log.txt": output}


def _unpack(trial: Trial, scratch: Path) -> str:
    """Write the opponents' files here, and return a config that points to them."""
    opponents = {}
    for at, (spec, weight) in enumerate(trial.settings.opponents.items()):
        if spec in trial.files:
            path = scratch / f"opponent-{at}"
            path.write_bytes(trial.files[spec])
            spec = f"sb3:{path}" if is_sb3(spec) else str(path)
        opponents[spec] = weight
    return trial.settings.model_copy(update={"opponents": opponents}).to_yaml()


def _train_in(scratch: Path) -> int:
    from smackdown_agents.extras import require_extra
    from smackdown_training.commands.train import carry_out, fixed_opponents

    require_extra("train", "a sweep's worker")
    settings = load_settings(scratch / CONFIG)
    fixed = fixed_opponents(settings)
    return carry_out(
        create_run(settings, scratch / "run", f"smackdown train --config {CONFIG}"), fixed
    )


def _end_with_parent(scratch: Path) -> None:
    """The parent holds our input open for as long as it lives, even if it is killed."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, args=[Path(sys.argv[1])], daemon=True).start()
    sys.exit(guarded(lambda: _train_in(Path(sys.argv[1]))))
