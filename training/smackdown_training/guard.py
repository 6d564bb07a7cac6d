"""Running a command: what goes wrong becomes one line, and a warning becomes a note."""

import io
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

_NO_MEMORY = "out of memory: ask for fewer tables, a smaller network or a looser tolerance"


def guarded(work: Callable[[], int | None]) -> int:
    """Run `work`, and return an exit status."""
    # For `<module>:<callable>`. It goes last, so that users' files hide no library.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
        if isinstance(sys.stdout.buffer, io.FileIO):
            # Under PYTHONUNBUFFERED, Python drops in silence what a full disk did not take.
            whole = io.BufferedWriter(io.FileIO(sys.stdout.fileno(), "w", closefd=False))
            sys.stdout = io.TextIOWrapper(
                whole, sys.stdout.encoding, "backslashreplace", None, True
            )
    try:
        return _reporting(work)
    except ModuleNotFoundError as error:
        advice = 'in a clone, run `make train` or pip install -c constraints.txt -e ".[train]"'
        print(f"error: {error.name} is not installed: {advice}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return 130


def _reporting(work: Callable[[], int | None]) -> int:
    from smackdown_env.errors import IN_A_COMMAND, SmackdownError
    from smackdown_training.console import note, printable

    told: set[str] = set()

    def tell(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in told:
            told.add(str(message))
            note(f"note: {message}")

    before = IN_A_COMMAND.set(True)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = tell
            return work() or 0
    except SmackdownError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        message = _NO_MEMORY
    except RuntimeError as error:  # as torch reports it
        if not any(it in str(error) for it in ("can't allocate memory", "out of memory")):
            raise
        message = _NO_MEMORY
    finally:
        IN_A_COMMAND.reset(before)
    print(f"error: {printable(message)}", file=sys.stderr)
    return 1
