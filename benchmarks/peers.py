"""Our speed beside the peers', in one run."""

import players
from timing import race

TABLES, AEC, NATIVE = "Tables", "sd.env()", "native vector env"
KUHN, LEDUC = "Pgx Kuhn", "Pgx Leduc"
ZOO, SPIEL, SYNC = "PettingZoo Leduc", "OpenSpiel Leduc", "SyncVectorEnv"


def main() -> None:
    rates = race(
        {
            TABLES: players.tables(),
            KUHN: players.pgx("kuhn_poker"),
            LEDUC: players.pgx("leduc_holdem"),
        }
    )
    rates |= race(
        {AEC: players.aec(), ZOO: players.pettingzoo_leduc(), SPIEL: players.openspiel_leduc()}
    )
    rates |= race({NATIVE: players.vector("vector_entry_point"), SYNC: players.vector("sync")})
    print(f"{'':<20}{'steps/s':>14}{'games/s':>14}")
    for name, rate in rates.items():
        print(f"{name:<20}{rate.steps:>14,.0f}{rate.games:>14,.0f}")
    faster = max(KUHN, LEDUC, key=lambda name: rates[name].steps)
    print()
    for ours, peer, target in [
        (TABLES, faster, 15),
        (AEC, ZOO, 15),
        (AEC, SPIEL, 2.5),
        (NATIVE, SYNC, 100),
    ]:
        steps, games = (a / b for a, b in zip(rates[ours], rates[peer], strict=True))
        print(
            f"{ours} / {peer}: {steps:.1f} times in steps (target {target}), {games:.1f} in games"
        )


if __name__ == "__main__":
    main()
