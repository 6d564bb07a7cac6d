"""The `smackdown` command."""

import importlib
import shlex
import sys
from collections.abc import Sequence

from smackdown_training.commands.arguments import parse_arguments
from smackdown_training.guard import guarded


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    args = parse_arguments(words)
    args.command = shlex.join(["smackdown", *words])
    # A verb's imports take seconds, so `--help` must come before them.
    module = f"smackdown_training.commands.{args.verb}"
    return guarded(lambda: importlib.import_module(module).run(args))
