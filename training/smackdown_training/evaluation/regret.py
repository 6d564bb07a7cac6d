"""How far short an agent falls, over a series, of one who knows its opponent."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from smackdown_agents.bayes import Bayes
from smackdown_env.batch.engine import MAX_TABLES
from smackdown_env.batch.series import SeriesTables
from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.actions import DECLARE, PASS
from smackdown_env.game.observation import Observations
from smackdown_env.game.rules import Rules, per_deal, resolve_rules
from smackdown_env.game.series import Series
from smackdown_env.game.shuffles import seeded
from smackdown_env.game.state import View
from smackdown_env.game.task import Task
from smackdown_env.intervals import Bounds, Estimate, largest_payoff, margin_of, weighted_estimate
from smackdown_env.policies.actor import Actor, coins_from, is_actor
from smackdown_env.policies.binding import ready_for, seated
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import LEARNER, AnyAgent, Player, PolicyActor, Pool, seat_of
from smackdown_env.progress import Progress, no_progress
from smackdown_env.solver.core.tabular import NotAFunctionError, strategy_of
from smackdown_env.solver.core.two_players import values_against
from smackdown_env.solver.grading.action_values import (
    CounterfactualValues,
    Samples,
    quick_tree,
    samples_from,
)
from smackdown_env.solver.grading.figures import quick_exploitability
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_training.evaluation.choice_log import digest_of_answers
from smackdown_training.evaluation.questioning import Asking, Episode, Questioner

MAX_DEALS_IN_ALL = 20_000_000
_EXPOSED_SERIES = 60

Remembered = tuple[Sequence[View], Observations]
"""The past and the memory, as the last deal of one series began."""


@dataclass(frozen=True)
class Regret(Estimate):
    """`mean` stakes per deal, give or take `margin` at 95%.

    Attributes:
        by_deal, by_deal_margins: the same for each deal of the series, from the first.
        by_opponent: against each member of the pool that has any weight.
        exposure, exposure_margin: the agent's mean exploitability with its memory held as it was
            at the end of a series. None for an actor, whose memory cannot be held still.
        unreadable: choices that were made for a text actor, as its replies could not be read.
    """

    by_deal: tuple[float, ...] = field(repr=False)
    by_deal_margins: tuple[float, ...] = field(repr=False)
    by_opponent: tuple[Estimate, ...] = field(repr=False)
    exposure: float | None
    exposure_margin: float | None
    episodes: int
    unreadable: int


class Costs:
    """Adds up what the choices against one opponent cost, in a `table` of `[episode, deal]`."""

    def __init__(self, rules: Rules, opponent: PlainPolicy, episodes: int, series: int) -> None:
        find = _remembered_worths if opponent.pure else _worths
        bests, self._worths = find(rules, opponent)
        self.opponent, self.unreadable = opponent, 0
        self.remembered: dict[int, Remembered] = {}
        self._turns = quick_tree(rules, opponent).turns
        self.table = np.zeros((episodes, series))
        self.doubt = max(it.gap for it in bests) / 2
        # It is 0 unless the game is too long to be solved whole.
        self._start = np.array([it.middle for it in bests]) - [
            it.value.lower for it in self._worths
        ]

    def add_choices(self, chosen: Samples) -> None:
        """Its `deals` are numbered through the table."""
        np.subtract.at(
            self.table.ravel(), chosen.deals, sum(it.advantages(chosen) for it in self._worths)
        )

    def add_endings(self, deals: Any, places: Any, turns: Any, payoffs: Any) -> None:
        self.table.ravel()[deals] += self._start[places] - payoffs * (turns >= self._turns)


def _worths(rules: Rules, opponent: PlainPolicy) -> tuple[list[Bounds], list[CounterfactualValues]]:
    """By place: what the best response wins, and what each choice is worth with it playing on."""
    tree, bests, worths = quick_tree(rules, opponent), [], []
    for place in tree.places:
        theirs = values_against(tree, place, strategy_of(tree, opponent, 1 - place))
        if tree.whole:  # one sweep gives both
            worths.append(CounterfactualValues(tree, place, theirs))
            bests.append(worths[-1].value)
        else:
            best, plan = tree.best_response(place, theirs)
            bests.append(best)
            worths.append(CounterfactualValues(tree, place, theirs, plan, beyond="nothing"))
    return bests, worths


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
    workers: int = 1,
    log: str | os.PathLike[str] | None = None,
    resume: bool = False,
    name: str | None = None,
    progress: Progress | None = None,
) -> Regret:
    """The mean cost of the agent's choices, in series against one of `opponents` each.

    It plays 2,000 `episodes`; or 200 of `bayes` and 20 of an actor, which go a deal at a time.
    Every member of a pool is played, in at least one. `workers`, `log`, `resume` and `name` are
    for an actor, as in `Asking`.
    """
    rules, seed = per_deal(resolve_rules(rules)), whole_number("seed", seed, 0)
    task = Task.of(rules, series=(series := 1 if series is None else series))
    if isinstance(agent, Pool):
        agent = as_one_policy(agent, rules)
    ready = agent if isinstance(agent, Actor) else ready_for(agent, task)
    asking, progress = Asking(workers, log, resume, name), progress or no_progress
    if asking != Asking(name=name) and not is_actor(ready):
        raise SmackdownError("workers and logs are for actors: a policy's series take seconds")
    pool = Pool([opponents])
    members = [seated(it, rules) for it in itertools.compress(pool.policies, pool.weights)]
    weights = [weight for weight in pool.weights if weight]
    counts = shared_out(episodes_for(ready, series, episodes), weights)
    costs = [Costs(rules, it, count, series) for it, count in zip(members, counts, strict=True)]

    if isinstance(ready, Actor | Bayes):
        actor = ready if isinstance(ready, Actor) else PolicyActor(ready)
        _play_one_by_one(rules, actor, costs, seed, asking, progress)
    else:
        rng = seeded(seed)
        for done, each in enumerate(costs, start=1):
            _play_on_tables(rules, ready, each, rng)
            progress(done / len(costs))

    tables, largest = [it.table for it in costs], largest_payoff(rules)
    means = [table.mean(axis=1) for table in tables]
    overall = weighted_estimate(means, weights, largest / series)
    doubt = float(np.dot([it.doubt for it in costs], weights))
    by_deal = [
        weighted_estimate([table[:, deal] for table in tables], weights, largest)
        for deal in range(series)
    ]
    exposed = None
    if exposure and not isinstance(ready, Actor):
        exposed = _exposure(rules, ready, costs, weights)
    return Regret(
        mean=overall.mean,
        margin=overall.margin + doubt,
        by_deal=tuple(it.mean for it in by_deal),
        by_deal_margins=tuple(it.margin + doubt for it in by_deal),
        by_opponent=tuple(_against_one(rules, it) for it in costs),
        exposure=exposed.mean if exposed else None,
        exposure_margin=exposed.margin if exposed else None,
        episodes=sum(counts),
        unreadable=sum(it.unreadable for it in costs),
    )


def episodes_for(agent: object, series: int, asked: int | None) -> int:
    if asked is None:
        return 20 if is_actor(agent) else 200 if isinstance(agent, Bayes) else 2000
    return whole_number("episodes", asked, 2, min(MAX_TABLES, MAX_DEALS_IN_ALL // series))


def shared_out(total: int, weights: Sequence[float]) -> list[int]:
    """One for each, and the rest as nearly in proportion to the weights as can be."""
    rest = max(0, total - len(weights))
    edges = np.rint(rest * np.cumsum([0, *weights]) / sum(weights)).astype(int)
    return [1 + int(it) for it in np.diff(edges)]


def _against_one(rules: Rules, costs: Costs) -> Estimate:
    totals, series = costs.table.sum(axis=1), costs.table.shape[1]
    margin = margin_of(largest_payoff(rules), float(totals.var()) * len(totals), len(totals))
    per_deal_margin = margin / series if len(totals) > 1 else margin
    return Estimate(float(costs.table.mean()), per_deal_margin + costs.doubt)


def _play_on_tables(
    rules: Rules, policy: PlainPolicy, costs: Costs, rng: np.random.Generator
) -> None:
    (episodes, series), size = costs.table.shape, policy.encoding.size(rules)
    tables = SeriesTables(Task.of(rules, series=series), episodes, costs.opponent, skip_forced=True)
    tables.reset(rng, None)
    over, last_memories = np.zeros(episodes, np.bool_), tables.memory.entries.copy()
    while not over.all():
        observations, actions = tables.observe(over), np.full(episodes, PASS)
        last_memories[~over] = tables.memory.entries[~over]
        deals = series * np.arange(episodes) + tables.memory.played
        rows = np.flatnonzero(tables.masks[:, DECLARE])
        actions[rows] = policy.choose(observations[rows, :size], rng)
        costs.add_choices(Samples(observations[rows], actions[rows] == DECLARE, deals[rows]))
        played = tables.play(actions, over)
        paid, ended = played.paid, tables.endings
        costs.add_endings(deals[paid], ended.place, ended.turn, played.rewards[paid])
        over |= played.done
    costs.remembered = {at: ((), it) for at, it in enumerate(last_memories[:_EXPOSED_SERIES])}


def _play_one_by_one(
    rules: Rules,
    actor: Actor,
    costs: Sequence[Costs],
    seed: int,
    asking: Asking,
    progress: Progress,
) -> None:
    """The opponents take turns in the episodes' numbers, so that more episodes extend a log."""
    series, members = costs[0].table.shape[1], len(costs)
    numbers = sorted(
        row * members + member for member, it in enumerate(costs) for row in range(len(it.table))
    )

    def begin(number: int) -> Episode:
        cards, theirs, own = np.random.default_rng([seed, number]).spawn(3)
        game = Series(rules, cards, series)
        views = game.views([None, seat_of(costs[number % members].opponent, theirs)])
        return Episode(number, game, views, coins_from(own))

    opponents = asking.log and [digest_of_answers(it.opponent, rules) for it in costs]
    with asking.opened(actor, rules, seed=seed, series=series, opponents=opponents) as log:
        answered = Questioner(actor, begin, log, asking.workers).run(numbers, lambda *_: True)
        for done, (episode, answers) in enumerate(answered, start=1):
            row, member = divmod(episode.number, members)
            its, first = costs[member], row * series
            made = [(first + len(view.past), view, it.action) for view, it in answers]
            its.add_choices(samples_from(rules, made))
            its.unreadable += sum(it.unreadable for _, it in answers)
            past = episode.game.view(LEARNER).past
            for deal, seen in enumerate(past, start=first):
                its.add_endings(deal, seen.place, seen.turn, seen.payoff)
            if row < _EXPOSED_SERIES and isinstance(actor, PolicyActor):
                its.remembered[row] = past[:-1], np.array(past[-1].memory, np.float32)
            progress(done / len(numbers))


def _exposure(
    rules: Rules, policy: PlainPolicy, costs: Sequence[Costs], weights: Sequence[float]
) -> Estimate | None:
    try:
        if not policy.encoding.series:
            found = quick_exploitability([rules], policy)
            return Estimate(found.middle, found.gap / 2)
        groups = []
        for its, count in zip(costs, shared_out(_EXPOSED_SERIES, weights), strict=True):
            held_still = (policy.recalling(*it) for it in list(its.remembered.values())[:count])
            groups.append([quick_exploitability([rules], it) for it in held_still])
    except NotAFunctionError:  # it samples inside, and so is no more a policy than an actor is
        return None
    mean = weighted_estimate([[it.middle for it in group] for group in groups], weights, 0)
    return Estimate(mean.mean, mean.margin + max(it.gap for group in groups for it in group) / 2)
