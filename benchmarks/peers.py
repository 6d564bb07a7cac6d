"""Our speed beside the peers', in one run. In each race, the first row is the one compared."""

import sys
from collections.abc import Callable

import players
from timing import Work, race

import smackdown_env as sd

RACES: dict[str, Callable[[], dict[str, Work]]] = {
    "batches": lambda: {
        "Tables, skip_forced": players.tables(),
        "Tables, skip_forced, NumPy's sampler": players.tables(own=False),
        "Tables, every step": players.tables(skip_forced=False),
        "Pgx Kuhn": players.pgx("kuhn_poker"),
        "Pgx Kuhn, scanned": players.pgx("kuhn_poker", scanned=True),
        "Pgx Leduc": players.pgx("leduc_holdem"),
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
    for title in sys.argv[1:] or RACES:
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
