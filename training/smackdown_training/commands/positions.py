"""`smackdown positions`."""

import itertools
import json
from argparse import Namespace
from collections.abc import Callable

from smackdown_env.errors import SmackdownError
from smackdown_env.game.rules import Rules
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.storage import replacing
from smackdown_training.commands.flags import task_from
from smackdown_training.console import note, progress_bar, say_verbatim
from smackdown_training.language import games_in, stream_positions


def run(args: Namespace) -> None:
    if args.out and args.out.exists():
        raise SmackdownError(f"{args.out} exists already: give --out a new file name")
    if args.games and args.rules:
        raise SmackdownError("name the games, or give --rules, but not both")
    every = games_in([task_from(args, it) for it in args.games or [None]])
    if not args.out:
        _write_rows(args, every, say_verbatim)
        return
    with replacing(args.out) as file:  # first, so that a missing folder costs no work
        _write_rows(args, every, lambda text: file.write(text.encode()))
    note(f"Wrote {args.count:,} rows to {args.out}")


def _write_rows(args: Namespace, every: list[Rules], write: Callable[[str], object]) -> None:
    with progress_bar("Solving") as advance:
        for done, rules in enumerate(every, start=1):
            quick_equilibrium(rules)
            advance(done / len(every))
    rows = stream_positions(every, args.count, args.seed, not args.unnamed_combination)
    while batch := list(itertools.islice(rows, 1000)):
        write("".join(f"{json.dumps(row)}\n" for row in batch))
