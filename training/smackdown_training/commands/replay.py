"""`smackdown replay`."""

from argparse import Namespace

from smackdown_env.errors import SmackdownError
from smackdown_env.record import Record
from smackdown_training.console import say


def run(args: Namespace) -> None:
    records = Record.read_file(args.file)
    if not records:
        raise SmackdownError(f"{args.file} holds no records")
    for record in records:
        tables = record.draw(args.view)
        say(record.to_text(), "bold")
        for table in tables if args.every_move else tables[-1:]:
            for line in [*table.split("\n"), ""]:
                say(line)
