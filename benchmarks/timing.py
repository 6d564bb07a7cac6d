"""Timing on a noisy machine: contenders take turns, and each is judged by its median turn."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

Work = Callable[[], tuple[int, int]]
"""Plays for a few milliseconds. Returns how many steps it made and how many games it finished."""


class Rate(NamedTuple):
    steps: float
    games: float


def race(contenders: Mapping[str, Work], turns: int = 15, seconds: float = 0.2) -> dict[str, Rate]:
    """Steps and games per second, after a turn each to warm up."""
    rates: dict[str, list[Rate]] = {name: [] for name in contenders}
    for _ in range(turns + 1):
        for name, work in contenders.items():
            steps, games, start = 0, 0, time.perf_counter()
            while (taken := time.perf_counter() - start) < seconds:
                made, finished = work()
                steps, games = steps + made, games + finished
            rates[name].append(Rate(steps / taken, games / taken))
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
