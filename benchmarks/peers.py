"""Our speed beside the peers', in one run. In each race, the first row is the one compared.

Name some of `RACES` to run only those. All run on one core, unless you add `all-cores`.
"""

import os
import sys
from collections.abc import Callable

import players
from timing import Work, race

import smackdown_env as sd

WITH_A_WAGER = "tiny", "bluff", "train"
RACES: dict[str, Callable[[], dict[str, Work]]] = {
    "batches": lambda: {
        "Pgx Leduc, scanned": players.in_jax("leduc_holdem"),
        "Pgx Kuhn, scanned": players.in_jax("kuhn_poker"),
        "Pgx Kuhn, a call a step": players.in_jax("kuhn_poker", scanned=False),
        **{f"Tables, {it}": players.tables(rules=it) for it in ("classic", *WITH_A_WAGER)},
        "Tables, classic, NumPy's sampler": players.tables(own=False),
        "Tables, classic, every step": players.tables(skip_forced=False),
    },
    "envs": lambda: {
        "sd.env, skip_forced": players.agent_iter(sd.env(skip_forced=True)),
        "sd.env, every step": players.agent_iter(sd.env()),
        "PettingZoo Leduc": players.pettingzoo_leduc(),
        "OpenSpiel Leduc, rl_environment": players.openspiel_environment(),
    },
    "states": lambda: {
        "sd.State": players.our_states(),
        "OpenSpiel Leduc, information state": players.openspiel_states("information_state_tensor"),
        "OpenSpiel Leduc, observation": players.openspiel_states("observation_tensor"),
    },
    "vector": lambda: {
        "native, against ppo-classic": players.vector("vector_entry_point", "ppo-classic"),
        "native, against eager": players.vector("vector_entry_point", "eager"),
        "SyncVectorEnv, against ppo-classic": players.vector("sync", "ppo-classic"),
        "SyncVectorEnv, against eager": players.vector("sync", "eager"),
    },
}


def main() -> None:
    if "all-cores" not in sys.argv and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for title in [it for it in sys.argv[1:] if it != "all-cores"] or RACES:
        rates = race(RACES[title]())
        first = next(iter(rates.values()))
        print(
            f"\n{title:<38}{'choices/s':>13}{'games/s':>13}{'steps/s':>13}   the first row / this"
        )
        for name, rate in rates.items():
            ratios = " ".join(f"{a / b:7.2f}" for a, b in zip(first, rate, strict=True))
            print(f"{name:<38}{''.join(f'{it:>13,.0f}' for it in rate)} {ratios}", flush=True)


if __name__ == "__main__":
    main()
