"""Timing on a noisy machine: contenders take turns, and each is judged by its median turn."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple


class Rate(NamedTuple):
    choices: float
    """Steps with more than one legal action."""
    games: float
    steps: float


Work = Callable[[], tuple[float, float, float]]
"""Plays for a few milliseconds. Returns the choices, the finished games and the steps in that."""


def race(
    contenders: Mapping[str, Work],
    turns: int = 15,
    seconds: float = 0.2,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, Rate]:
    """What each does in a second, after a turn each to warm up."""
    rates: dict[str, list[Rate]] = {name: [] for name in contenders}
    for _ in range(turns + 1):
        for name, work in contenders.items():
            counts, start = [], clock()
            while (taken := clock() - start) < seconds:
                counts.append(work())
            rates[name].append(Rate(*(sum(each) / taken for each in zip(*counts, strict=True))))
    return {
        name: Rate(*map(statistics.median, zip(*each[1:], strict=True)))
        for name, each in rates.items()
    }


def seconds_for(work: Callable[[], object], repeats: int = 1) -> float:
    """The median over `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
