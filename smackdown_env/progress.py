"""How slow work says how far it has got."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""It is told, now and then, the share of the work that is done. It can end the work by raising."""


def no_progress(share: float) -> None:
    """For work that nobody is watching."""


def part_of(progress: Progress, done: int, parts: int) -> Progress:
    """For the next of some equal `parts` of the work."""
    return lambda share: progress((done + share) / parts)
