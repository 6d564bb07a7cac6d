"""Work that takes seconds the first time, and says so."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from smackdown_env.game.lists import Games, describe_game
from smackdown_env.game.rules import Rules
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.solver.limits import why_no_quick_equilibrium
from smackdown_training.console import Advance, note, progress_bar


def solve_in_view(games: Games, asked: bool = False) -> None:
    """Find the equilibrium, if it was `asked` for or is quick. A bar appears if it is not
    cached."""
    bars: list[Advance] = []
    with ExitStack() as stack:

        def show(share: float) -> None:
            title = f"Solving {describe_game(games)}, once"
            bars[:] = bars or [stack.enter_context(progress_bar(title))]
            bars[0](share)

        if isinstance(games, Rules) and (asked or not why_no_quick_equilibrium(games)):
            quick_equilibrium(games, show)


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
