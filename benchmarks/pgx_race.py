"""Our JAX env beside Pgx's poker games, in one `scan`, on whichever device JAX has.

Give the numbers of games to step at once. On a CPU it keeps to one core.
"""

import os
import sys

import players
from timing import race

GAMES = "leduc_holdem", "kuhn_poker", "tiny", "bluff", "train"


def main() -> None:
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
    if cores:  # before JAX counts them
        os.sched_setaffinity(0, {min(cores)})
    import jax

    device = jax.devices()[0]
    usual = [players.WIDTH] if device.platform == "cpu" else [players.WIDTH, 1 << 14, 1 << 20]
    for width in list(map(int, sys.argv[1:])) or usual:
        rates = race({it: players.in_jax(it, width=width) for it in GAMES})
        print(f"\n{f'{width:,} games on {device.device_kind}':<38}{'steps/s':>15}   this / Leduc")
        for name, rate in rates.items():
            print(f"{name:<38}{rate.steps:>15,.0f}{rate.steps / rates[GAMES[0]].steps:>15.2f}")


if __name__ == "__main__":
    main()
