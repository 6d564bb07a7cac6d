"""Simulated matches, in which every deck is replayed with the agent in each place."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smackdown_env.batch.internal import Engine, Indices
from smackdown_env.errors import whole_number
from smackdown_env.game import Rules, per_deal, resolve_rules, seeded
from smackdown_env.intervals import margin_of
from smackdown_env.policies import Player, Policy, Seating, seat_together
from smackdown_training.settings.numbers import MAX_DEALS

__all__ = ["Match", "Score", "play_match"]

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
    agent: Player,
    opponent: Player | Sequence[Player],
    *,
    deals: int = 200_000,
    seed: int = 0,
) -> Match:
    """Play about `deals` deals. A list of opponents sits clockwise from the agent's left.

    The overall interval treats each deck's replays as one sample, since they share their luck.
    A `Pool` gives its seat a policy for each deck.
    """
    rules = per_deal(resolve_rules(rules))
    players = rules.num_players
    mine, theirs = Seating(rules, agent, 1), Seating(rules, opponent, players - 1)
    rng = seeded(seed)
    decks = max(2, -(-whole_number("deals", deals, 1, MAX_DEALS) // players))
    totals = np.zeros((players + 1, 4))
    for start in range(0, decks, _DECKS_AT_ONCE):
        count = min(_DECKS_AT_ONCE, decks - start)
        engine, shuffle = Engine(rules, count, skipping=range(players)), int(rng.integers(1 << 63))
        distinct, table = seat_together([mine, theirs], count, rng)
        payoffs = np.array(
            [_replay(engine, shuffle, distinct, table, at, rng) for at in range(players)]
        )
        totals[:players] += _sums(payoffs)
        totals[players, :2] += _sums(payoffs.mean(axis=0, keepdims=True))[0, :2]
    totals[players, 2:] = totals[:players, 2:].mean(axis=0)
    *by_place, overall = (_score(rules, decks, *row) for row in totals.tolist())
    if totals[players, 1] == 0 and all((policy == distinct[0]) is True for policy in distinct):
        overall = dataclasses.replace(overall, margin=0.0)  # copies of one policy tie for certain
    return Match(decks * players, overall, tuple(by_place))


def _replay(
    engine: Engine,
    shuffle: int,
    policies: Sequence[Policy],
    table: Indices,
    place: int,
    rng: np.random.Generator,
) -> NDArray[np.float64]:
    """The agent's payoff on each deck of this shuffle, sitting in `place`.

    `table` gives each deck's policies, clockwise from the agent's.
    """
    players = table.shape[1]
    engine.start(seeded(shuffle))
    agents = (engine.first_movers + place) % players
    seats = (np.arange(players) - agents[:, None]) % players
    engine.play_out(engine.all_rows, policies, np.take_along_axis(table, seats, axis=1), rng)
    payoffs = engine.showdowns(engine.all_rows).payoffs
    return np.asarray(payoffs[engine.all_rows, agents], dtype=np.float64)


def _sums(payoffs: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.array(
        [each.sum(axis=1) for each in (payoffs, payoffs**2, payoffs > 0, payoffs < 0)]
    ).T


def _score(
    rules: Rules, count: int, total: float, squares: float, wins: float, losses: float
) -> Score:
    margin = margin_of(rules, squares - total**2 / count, count)
    return Score(
        total / count, margin, wins / count, losses / count, (count - wins - losses) / count
    )
