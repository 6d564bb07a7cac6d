"""How far short an agent falls, over a series, of one who knows its opponent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from smackdown_env.batch.solo import SoloTables
from smackdown_env.errors import whole_number
from smackdown_env.game.actions import DECLARE, PASS
from smackdown_env.game.engine import Game
from smackdown_env.game.observation import Observations, observation_size
from smackdown_env.game.rules import Rules, per_deal, resolve_rules
from smackdown_env.game.series import checked_series
from smackdown_env.game.shuffles import seeded
from smackdown_env.game.state import View
from smackdown_env.intervals import margin_of
from smackdown_env.policies.actor import Actor, is_actor, reset_actors, unreadable_replies
from smackdown_env.policies.policy import PlainPolicy, seated
from smackdown_env.policies.seating import LEARNER, AnyAgent, Player, Pool, move_of
from smackdown_env.solver.advantage import Chosen, Worths, chosen_from, quick_scope
from smackdown_env.solver.bayes import Bayes
from smackdown_env.solver.core.examination import NotAFunctionError
from smackdown_env.solver.core.strategy import plan_of
from smackdown_env.solver.grading import exploitability_in_passing
from smackdown_env.solver.mixing import as_one_policy

MAX_DEALS_IN_ALL = 20_000_000
_EXPOSED_SERIES = 12


@dataclass(frozen=True)
class Regret:
    """`mean` stakes per deal, give or take `margin` at 95%.

    Attributes:
        by_deal: the mean in each deal of the series, from the first.
        exposure: the agent's exploitability with its memory held as it was at the end of a series,
            averaged over a dozen series. None for an actor, whose memory cannot be held still.
        unreadable: choices that were made for a text actor, as its replies could not be read.
    """

    mean: float
    margin: float
    by_deal: tuple[float, ...] = field(repr=False)
    exposure: float | None
    episodes: int
    unreadable: int = 0


class Costs:
    """Adds up what the choices against one opponent cost, as `[episode, deal]`."""

    def __init__(self, rules: Rules, opponent: PlainPolicy, episodes: int, series: int) -> None:
        self._worths = (_remembered_worths if opponent.pure else _worths)(rules, opponent)
        self._turns = quick_scope(rules, opponent).turns
        self.table = np.zeros((episodes, series))
        self.doubt = max(it.best.gap for it in self._worths if it.best) / 2
        # It is 0 unless the game is too long to be solved whole.
        self._start = np.array([sum(it.best or ()) / 2 - it.value for it in self._worths])

    def add_choices(self, chosen: Chosen) -> None:
        """Its `deals` are numbered through the table."""
        np.subtract.at(
            self.table.ravel(), chosen.deals, sum(it.advantages(chosen) for it in self._worths)
        )

    def add_endings(self, deals: Any, places: Any, turns: Any, payoffs: Any) -> None:
        self.table.ravel()[deals] += self._start[places] - payoffs * (turns >= self._turns)


def _worths(rules: Rules, opponent: PlainPolicy) -> list[Worths]:
    scope = quick_scope(rules, opponent)
    return [Worths(scope, place, plan_of(scope, opponent, 1 - place)) for place in scope.places]


_remembered_worths = lru_cache(maxsize=18)(_worths)  # training measures again and again


def regret(
    rules: Rules | str,
    agent: AnyAgent,
    opponents: Player,
    *,
    series: int = 50,
    episodes: int | None = None,
    seed: int = 0,
    exposure: bool = True,
    progress: Callable[[float], None] | None = None,
) -> Regret:
    """The mean cost of the agent's choices, in series against one of `opponents` each.

    It plays 2,000 `episodes`; or 200 of `bayes` and 20 of an actor, which go a deal at a time.
    """
    rules, rng = per_deal(resolve_rules(rules)), seeded(seed)
    series = checked_series(rules, series) or 1
    ready = agent if isinstance(agent, Actor) else _one_policy(agent, rules)
    one_by_one = is_actor(ready) or isinstance(ready, Bayes)
    if episodes is None:
        episodes = 20 if is_actor(ready) else 200 if one_by_one else 2000
    episodes = whole_number("episodes", episodes, 2, MAX_DEALS_IN_ALL // series)
    pool, unread = Pool([opponents]), unreadable_replies(agent)
    play = _play_one_by_one if one_by_one else _play_on_tables
    tables, at_the_end, doubt = [], [], 0.0
    for member, count in zip(pool.policies, rng.multinomial(episodes, pool.weights), strict=True):
        if count:
            opponent = seated(member, rules)
            costs = Costs(rules, opponent, count, series)
            at_the_end += play(rules, ready, opponent, costs, rng)
            tables.append(costs.table)
            doubt += costs.doubt * count / episodes
            if progress:
                progress(sum(map(len, tables)) / episodes)
    totals = np.concatenate(tables).sum(axis=1)
    margin = margin_of(rules, float(totals.var()) * episodes, episodes) / series + doubt
    return Regret(
        mean=float(totals.mean()) / series,
        margin=margin,
        by_deal=tuple(np.concatenate(tables).mean(axis=0).tolist()),
        exposure=_exposure(rules, ready, at_the_end) if exposure else None,
        episodes=episodes,
        unreadable=unreadable_replies(agent) - unread,
    )


def _one_policy(agent: Player, rules: Rules) -> PlainPolicy:
    if isinstance(agent, Pool):
        return as_one_policy(agent, rules)
    return seated(agent, rules, remembering=True)


Remembered = tuple[tuple[View, ...], Observations]
"""The past and the memory, as the last deal of one series began."""


def _play_on_tables(
    rules: Rules, policy: Any, opponent: PlainPolicy, costs: Costs, rng: np.random.Generator
) -> list[Remembered]:
    episodes, series = costs.table.shape
    tables = SoloTables(
        rules, episodes, opponent, skip_forced=True, strict=False, show_hands=False, series=series
    )
    tables.reset(rng, None)
    assert tables.memory is not None
    over, last_memories = np.zeros(episodes, np.bool_), tables.memory.entries.copy()
    while not over.all():
        observations, actions = tables.observe(over), np.full(episodes, PASS)
        last_memories[~over] = tables.memory.entries[~over]
        deals = series * np.arange(episodes) + tables.memory.played
        rows = np.flatnonzero(tables.masks[:, DECLARE])
        actions[rows] = policy.choose(
            observations[rows, : observation_size(rules, policy.series)], rng
        )
        costs.add_choices(Chosen(observations[rows], actions[rows] == DECLARE, deals[rows]))
        played = tables.play(actions, over)
        if played.endings:
            paid = played.paid
            costs.add_endings(
                deals[paid], played.endings.place, played.endings.turn, played.rewards[paid]
            )
        over |= played.done
    return [((), memory) for memory in last_memories]


def _play_one_by_one(
    rules: Rules, agent: Any, opponent: PlainPolicy, costs: Costs, rng: np.random.Generator
) -> list[Remembered]:
    (episodes, series), remembered = costs.table.shape, []
    for episode in range(episodes):
        game, made = Game(rules, rng, series=series), []
        assert game.recollection is not None
        reset_actors([agent])
        for deal in range(episode * series, (episode + 1) * series):
            so_far = (
                game.recollection.past[LEARNER],
                game.recollection.memory.entries[LEARNER].copy(),
            )
            seats = [agent if is_actor(agent) else agent.recalling(*so_far), opponent]
            game.skip_forced()
            while not game.showdown:
                action = move_of(seats[game.mover], game, rng)
                if game.mover == LEARNER:
                    made.append((deal, game.view(LEARNER), action))
                game.play(action)
                game.skip_forced()
            costs.add_endings(
                deal, game.place_of(LEARNER), game.deal.turn, game.showdown.payoffs[LEARNER]
            )
            game.go_on()
        costs.add_choices(chosen_from(rules, made))
        if not is_actor(agent):
            remembered.append(so_far)
    return remembered


def _exposure(
    rules: Rules, agent: PlainPolicy | Actor, remembered: Sequence[Remembered]
) -> float | None:
    if isinstance(agent, Actor):
        return None
    # They are in order of opponent, so evenly spaced ones meet each about as often as its weight.
    count = min(_EXPOSED_SERIES, len(remembered)) if agent.series else 1
    spaced = (remembered[int((at + 0.5) * len(remembered) / count)] for at in range(count))
    try:
        each = [exploitability_in_passing(rules, agent.recalling(*it)).upper for it in spaced]
    except NotAFunctionError:  # it samples inside, and so is no more a policy than an actor is
        return None
    return float(np.mean(each))
