"""Work that takes seconds the first time, and says so."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from smackdown_env.game.naming import describe_game
from smackdown_env.game.rules import Rules
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.solver.limits import why_no_quick_equilibrium
from smackdown_training.console import note, progress_bar


def solve_with_progress(rules: Rules | None, asked: bool = False) -> None:
    """Find a game's equilibrium, if it was `asked` for or is quick. A bar appears if it is not
    cached."""
    if rules and (asked or not why_no_quick_equilibrium(rules)):
        with ExitStack() as stack:
            title = f"Finding perfect play at {describe_game(rules)} (only this once)"
            bar = cache(lambda: stack.enter_context(progress_bar(title)))
            quick_equilibrium(rules, lambda share: bar()(share))


@contextmanager
def if_slow(doing: str, quiet: bool = False) -> Iterator[None]:
    """Say what is going on, if it lasts more than two seconds."""
    timer = threading.Timer(2, note, [f"{doing} ..."])
    if not quiet:
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
