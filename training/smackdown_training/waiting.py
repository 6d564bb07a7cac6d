"""Work that takes seconds the first time, and says so."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from smackdown_env.game.naming import describe_game
from smackdown_env.game.rules import Rules
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.solver.limits import why_no_quick_equilibrium
from smackdown_training.console import Advance, note, progress_bar


def solve_in_view(rules: Rules | None, asked: bool = False) -> None:
    """Find the equilibrium, if it was `asked` for or is quick. A bar appears if it is not
    cached."""
    bars: list[Advance] = []
    with ExitStack() as stack:

        def show(iterations: int, exploitability: float) -> None:
            assert rules
            title = f"Solving {describe_game(rules)}, once"
            bars[:] = bars or [stack.enter_context(progress_bar(title, measured=False))]
            bars[0](status=f"exploitability {exploitability:.1e}")

        if rules and (asked or not why_no_quick_equilibrium(rules)):
            quick_equilibrium(rules, show)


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
