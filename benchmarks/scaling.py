"""How our costs grow with the batch and the table, and what the commands take."""

import subprocess
import sys
import tracemalloc

import players
from timing import race, seconds_for

from smackdown_agents import load
from smackdown_env.batch import Tables
from smackdown_training.matches import play_match


def batch_sizes() -> None:
    sizes = {
        f"{count:,} tables": players.tables(count, skip_forced=False)
        for count in (64, 4096, 40_960)
    }
    for count in (64, 4096, 40_960):
        other = 1 if count > 4096 else 2
        sizes[f"{count:,} tables, threads={other}"] = players.tables(count, False, threads=other)
    for name, rate in race(sizes, turns=9).items():
        print(f"{name}: {1e9 / rate.steps:.1f} ns a step")


def table_sizes() -> None:
    sizes = {
        str(n): players.tables(skip_forced=False, num_players=n, on_tie="end")
        for n in (2, 4, 8, 12)
    }
    for name, rate in race(sizes, turns=9).items():
        cards = 4 * int(name) + rate.steps / rate.games / 2  # dealt, then one drawn every two steps
        cost = 1e9 / rate.games
        print(
            f"{name} players: {cost:.0f} ns a deal, {cards:.1f} cards, {cost / cards:.1f} ns a card"
        )


def memory(count: int = 100_000) -> None:
    tracemalloc.start()
    tables = Tables(count=count, seed=0)
    step = tables.reset()
    for total in range(count, 100_000_001, count):
        step = tables.step(tables.random_actions())
        if total in (1_000_000, 100_000_000):
            held = tracemalloc.get_traced_memory()[0] / len(step.done)
            print(f"after {total:,} steps: {held:.0f} bytes a table, with its latest Step")
    tracemalloc.stop()


_OPENING = """
import resource, time
start = time.perf_counter()
from smackdown_env.batch import Tables
tables = Tables("train", 4096)
tables.reset(), tables.step(tables.random_actions())
print(f"{time.perf_counter() - start:.2f} s, {resource.getrusage(0).ru_maxrss / 1e3:.0f} MB")
"""


def opening_a_list() -> None:
    for title in ("perhaps compiling", "once compiled"):
        print(f"from import to a first step of train, {title}: ", end="", flush=True)
        subprocess.run([sys.executable, "-c", _OPENING], check=True)


def commands() -> None:
    for agent, opponent in [("eager", "random"), ("threshold:Q-K", "random"), ("never", "never")]:
        match = ("classic", load(agent), load(opponent))
        seconds = seconds_for(lambda: play_match(*match, deals=1_000_000), 3)  # noqa: B023
        print(f"a million deals, {agent} against {opponent}: {seconds:.2f} s")
    command = [sys.executable, "-m", "smackdown_training", "--help"]
    seconds = seconds_for(lambda: subprocess.run(command, capture_output=True, check=True), 5)
    print(f"smackdown --help: {seconds:.2f} s")


if __name__ == "__main__":
    batch_sizes()
    table_sizes()
    memory()
    opening_a_list()
    commands()
