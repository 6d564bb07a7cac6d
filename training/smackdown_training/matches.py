"""Simulated matches, in which every deck is replayed with the agent in each place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smackdown_env.batch.engine import Engine
from smackdown_env.deal import seeded
from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.opponents import Lineup, Pool
from smackdown_env.policy import Policy, check_policy
from smackdown_env.rules import Rules, per_deal, resolve_rules

__all__ = ["Match", "Score", "play_match"]

Z_95 = 1.959964
_DECKS_AT_ONCE = 32_768


@dataclass(frozen=True)
class Score:
    """Stakes per deal, give or take `margin` at 95%, and the shares of deals won, lost and void."""

    mean: float
    margin: float
    win: float
    loss: float
    void: float


@dataclass(frozen=True)
class Match:
    deals: int
    overall: Score
    by_place: tuple[Score, ...]


def play_match(
    rules: Rules | str,
    agent: Policy,
    opponent: Policy | Sequence[Policy],
    *,
    deals: int = 200_000,
    seed: int = 0,
) -> Match:
    """Play about `deals` deals. A list of opponents sits clockwise from the agent's left.

    The overall interval treats each deck's replays as one sample, since they share their luck.
    """
    rules = per_deal(resolve_rules(rules))
    players = rules.num_players
    if isinstance(opponent, Pool):
        raise SmackdownError("a match needs fixed opponents: play each policy of the pool in turn")
    lineup, rng = Lineup(opponent, players), seeded(seed)
    table = [check_policy(agent), *(lineup.policies[at] for at in lineup.draw(1, rng)[0])]
    decks = max(2, -(-whole_number("deals", deals, 1) // players))
    totals = np.zeros((players + 1, 4))
    for start in range(0, decks, _DECKS_AT_ONCE):
        engine = Engine(rules, min(_DECKS_AT_ONCE, decks - start), skipping=range(players))
        shuffle = int(rng.integers(1 << 63))
        payoffs = np.array([_replay(engine, shuffle, table, at, rng) for at in range(players)])
        totals[:players] += _sums(payoffs)
        totals[players, :2] += _sums(payoffs.mean(axis=0, keepdims=True))[0, :2]
    totals[players, 2:] = totals[:players, 2:].mean(axis=0)
    *by_place, overall = (_score(decks, *row) for row in totals.tolist())
    return Match(decks * players, overall, tuple(by_place))


def _replay(
    engine: Engine, shuffle: int, table: Sequence[Policy], place: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    """The payoff of `table[0]`, sitting in `place`, on each deck of this shuffle."""
    players = len(table)
    engine.start(seeded(shuffle))
    agents = (engine.first_movers + place) % players
    distinct = list({id(policy): policy for policy in table}.values())
    policy_at = np.array([[id(each) for each in distinct].index(id(policy)) for policy in table])
    seatings = np.array([np.roll(policy_at, agent) for agent in range(players)])
    engine.play_out(engine.all_rows, distinct, seatings.take(agents, axis=0), rng)
    payoffs = engine.showdowns(engine.all_rows).payoffs
    return payoffs[engine.all_rows, agents].astype(np.float64)


def _sums(payoffs: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.array(
        [each.sum(axis=1) for each in (payoffs, payoffs**2, payoffs > 0, payoffs < 0)]
    ).T


def _score(count: int, total: float, squares: float, wins: float, losses: float) -> Score:
    variance = max(0.0, squares - total**2 / count) / (count - 1)
    margin = Z_95 * (variance / count) ** 0.5
    return Score(
        total / count, margin, wins / count, losses / count, (count - wins - losses) / count
    )
