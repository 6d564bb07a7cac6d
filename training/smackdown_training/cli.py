"""The `smackdown` command: running a verb, and turning what goes wrong into one line."""

import importlib
import os
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from smackdown_training.arguments import parse_arguments


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    args = parse_arguments(words)
    args.command = shlex.join(["smackdown", *words])
    # A verb's imports take seconds, so `--help` must come before them.
    module = f"smackdown_training.commands.{args.verb}"
    return guarded(lambda: importlib.import_module(module).run(args))


def guarded(work: Callable[[], int | None]) -> int:
    """Run `work`, and return an exit status."""
    # For `<module>:<callable>` agents. It goes last, so that users' files hide no library.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        from smackdown_env.errors import SmackdownError
        from smackdown_training.console import printable

        try:
            return work() or 0
        except SmackdownError as error:
            message = str(error)
        except BrokenPipeError:  # the reader has had enough, as `head` does
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except MemoryError:
            message = "out of memory: ask for fewer tables, a smaller network or a looser tolerance"
    except ModuleNotFoundError as error:
        advice = 'in a clone, run `make train` or pip install -c constraints.txt -e ".[train]"'
        print(f"error: {error.name} is not installed: {advice}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return 130
    print(f"error: {printable(message)}", file=sys.stderr)
    return 1
