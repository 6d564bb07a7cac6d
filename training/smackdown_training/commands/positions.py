"""`smackdown positions`."""

import json
from argparse import Namespace

from smackdown_env.errors import SmackdownError
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.storage import write_atomically
from smackdown_training.commands.seating import rules_from
from smackdown_training.console import note, progress_bar, say_verbatim
from smackdown_training.language import games_in, positions


def run(args: Namespace) -> None:
    if args.out and args.out.exists():
        raise SmackdownError(f"{args.out} exists already: give --out a new file name")
    if args.games and args.rules:
        raise SmackdownError("name the games, or give --rules, but not both")
    named = [rules for name in args.games for rules in games_in(name)]
    every = games_in([rules_from(args, own=it) for it in named] or rules_from(args))
    with progress_bar("Solving") as advance:
        for done, rules in enumerate(every, start=1):
            quick_equilibrium(rules)
            advance(done / len(every))
    rows = positions(every, args.count, args.seed, name_combination=not args.unnamed_combination)
    lines = "".join(f"{json.dumps(row)}\n" for row in rows)
    if args.out:
        write_atomically(args.out, lines)
        note(f"Wrote {len(rows):,} rows to {args.out}")
    else:
        say_verbatim(lines)
