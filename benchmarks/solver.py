"""The solver's times, with the policy's own time included.

Each job gets a new process, with compiled code already on disk. Its first call loads that code and
builds its tables; a repeat call does neither. Name some of `JOBS` to run only those.
"""

import multiprocessing
import resource
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from timing import seconds_for

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import explain, exploitability, solve


def graded(game: str, agent: str, players: int = 2, symmetric: bool = True, **limits: Any) -> Any:
    policy, rules = load(agent), sd.Rules.preset(game, num_players=players)
    return exploitability(rules, policy if symmetric else lambda o, m: policy(o, m), **limits)


def explained(game: str, agent: str, symmetric: bool = True) -> Any:
    policy = load(agent)
    asked = policy if symmetric else lambda o, m: policy(o, m)
    return explain(game, asked, "4 7 9 Q K K").pass_value


def solved(game: str, tolerance: float) -> Any:
    return solve(game, tolerance=tolerance).exploitability


Jobs = dict[str, Callable[[], Any]]
JOBS: dict[str, Jobs] = {
    "two": {
        "trap, ppo-trap": partial(graded, "trap", "ppo-trap"),
        "trap, ppo-trap not marked symmetric": partial(graded, "trap", "ppo-trap", symmetric=False),
        "trap, mmd-trap": partial(graded, "trap", "mmd-trap"),
        "bluff, mmd-bluff": partial(graded, "bluff", "mmd-bluff"),
        "classic, ppo-classic": partial(graded, "classic", "ppo-classic"),
        "explain, bluff": partial(explained, "bluff", "mmd-bluff"),
        "explain, classic": partial(explained, "classic", "ppo-classic"),
        "explain, trap, not marked symmetric": partial(explained, "trap", "ppo-trap", False),
        "solve trap to 1e-6": partial(solved, "trap", 1e-6),
        "solve bluff to 1e-4": partial(solved, "bluff", 1e-4),
    },
    "tables": {"trap, 4 players, ppo-trap-4p": partial(graded, "trap", "ppo-trap-4p", 4)}
    | {f"trap, {n} players, random": partial(graded, "trap", "random", n) for n in (3, 4, 6, 8, 12)}
    | {f"classic, {n} players, random": partial(graded, "classic", "random", n) for n in (3, 4)},
    "wager": {
        f"{game}, {n} players, random": partial(graded, game, "random", n)
        for game, n in [("trap", 3), *(("bluff", n) for n in (3, 4, 6, 7, 8, 12))]
    },
    "long": {
        f"classic, {n} players, never, whole": partial(graded, "classic", "never", n, tolerance=0)
        for n in (2, 3)
    },
}


def measure(group: str, name: str) -> None:
    found = []
    first = seconds_for(lambda: found.append(JOBS[group][name]()))
    again = (
        f", repeat call {seconds_for(JOBS[group][name], 3 if first < 3 else 1):.2f} s"
        if group == "two"
        else ""
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )
    print(f"{name}: first call {first:.2f} s{again}, {peak:.2f} GB: {found[0]!s}", flush=True)


def warm_the_disk() -> None:
    graded("trap", "eager", 12)
    explained("bluff", "mmd-bluff")
    explained("classic", "eager")
    explained("trap", "eager")


def in_a_process(work: Callable[..., None], *arguments: str) -> None:
    process = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
    process.start()
    process.join()


if __name__ == "__main__":
    in_a_process(warm_the_disk)
    for group in sys.argv[1:] or JOBS:
        for name in JOBS[group]:
            in_a_process(measure, group, name)
