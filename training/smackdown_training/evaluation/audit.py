"""How far an agent is from perfect play, told from its choices alone."""

import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from smackdown_env.errors import whole_number
from smackdown_env.game.actions import DECLARE, PASS, Action
from smackdown_env.game.engine import Game
from smackdown_env.game.rules import Rules, per_deal
from smackdown_env.game.shuffles import Shuffle
from smackdown_env.intervals import Bounds, Estimate
from smackdown_env.policies.actor import Actor
from smackdown_env.policies.seating import AnyAgent, PolicyActor
from smackdown_env.progress import Progress, no_progress
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.solver.from_choices.estimation import Estimator, Prober
from smackdown_env.solver.grading.action_values import samples_from
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_env.solver.grading.review import Mistake
from smackdown_env.solver.limits import two_player_rules, why_no_quick_equilibrium
from smackdown_training.evaluation.habits import Chart, Charts, charts_of_choices
from smackdown_training.evaluation.questioning import Asking, Episode, Questioner
from smackdown_training.settings.numbers import AUDIT_CHOICES

MAX_CHOICES = 1_000_000
_BLOCK = 256  # deals that are shuffled at once
_MISTAKES = 5
_LEAST_DEALS = 4  # one in each place, for each half


@dataclass(frozen=True)
class Audit:
    """The agent's exploitability lies from `lower` to `upper`, with 95% confidence.

    Attributes:
        choices: how many it made, in so many `deals`.
        unreadable: how many of those were made for it, as its replies could not be read.
        against_nash: its score with the luck taken out, where `nash` is on offer.
        mistakes: its clearest against `nash`.
        charts: for "declaring" and "calling", the share of the choices seen in which it did, as
            `[place, combination, round]`. A cell in which none was seen is NaN.
        chart_counts, chart_intervals: the choices seen in each cell, and its 95% interval as
            `[lower or upper, place, combination, round]`.
    """

    rules: Rules
    lower: float
    upper: float
    choices: int
    deals: int
    unreadable: int
    against_nash: Estimate | None
    mistakes: list[Mistake]
    charts: dict[str, Floats] = field(repr=False, compare=False)
    chart_counts: dict[str, Floats] = field(repr=False, compare=False)
    chart_intervals: dict[str, Floats] = field(repr=False, compare=False)

    def counted_charts(self) -> Charts:
        return {kind: Chart(it, self.chart_counts[kind]) for kind, it in self.charts.items()}

    def __str__(self) -> str:
        return (
            f"{Bounds(self.lower, self.upper).between(4)}, with 95% confidence "
            f"({self.choices:,} choices, {self.unreadable:,} unreadable)"
        )


def audit(
    rules: Rules | str,
    agent: AnyAgent,
    *,
    choices: int = AUDIT_CHOICES,
    seed: int = 0,
    workers: int = 1,
    log: str | os.PathLike[str] | None = None,
    resume: bool = False,
    name: str | None = None,
    progress: Progress | None = None,
) -> Audit:
    """A 95% interval on the exploitability of an actor or any policy, at two players.

    Args:
        choices: the most that the agent is asked for. About 2,000 tell bad from fair, and 20,000
            tell fair from good.
        workers, log, resume, name: as in `Asking`.
        progress: is told the share of the choices that have been made.
    """
    rules = per_deal(two_player_rules(rules, "an audit"))
    prober, seed = Prober(rules), whole_number("seed", seed, 0)
    longest, progress = prober.most_choices, progress or no_progress
    choices = whole_number("choices", choices, _LEAST_DEALS * longest, MAX_CHOICES)
    actor = agent if isinstance(agent, Actor) else PolicyActor(as_one_policy(agent, rules))

    def room(made: int, playing: int) -> bool:
        """However long the deals turn out to be, so the same are played by any number at once."""
        progress(made / choices)
        return made + longest * (playing + 1) <= choices

    asking, made, unreadable, deals = Asking(workers, log, resume, name), [], 0, 0
    with asking.opened(actor, rules, seed=seed, series=None) as kept:
        questioner = Questioner(actor, _dealer(prober, seed), kept, workers)
        for episode, answers in questioner.run(itertools.count(), room):
            made += [(episode.number, view, it.action) for view, it in answers]
            unreadable += sum(it.unreadable for _, it in answers)
            deals += 1

    chosen = samples_from(rules, sorted(made, key=lambda it: it[0]))
    nash = None if why_no_quick_equilibrium(rules) else quick_equilibrium(rules).policy
    estimator = Estimator(prober, chosen, deals, nash)
    charts = charts_of_choices(rules, chosen, len(prober.bets))
    return Audit(
        rules,
        *estimator.exploitability(),
        choices=len(made),
        deals=deals,
        unreadable=unreadable,
        against_nash=estimator.against_nash(),
        mistakes=estimator.mistakes(_MISTAKES),
        charts={kind: it.chances for kind, it in charts.items()},
        chart_counts={kind: it.counts for kind, it in charts.items()},
        chart_intervals={kind: it.interval for kind, it in charts.items()},
    )


def _dealer(prober: Prober, seed: int) -> Callable[[int], Episode]:
    """From a deal's number to that deal against the prober. Stored logs rely on these cards."""
    rules, unused = prober.tree.rules, np.random.default_rng(0)

    @lru_cache(maxsize=4)
    def luck_of(block: int) -> list[tuple[list[int], int, list[float]]]:
        rng = np.random.default_rng([seed, block])
        decks = rng.permuted(np.tile(rules.deck.cards, (_BLOCK, 1)), axis=1)
        bets = np.searchsorted(prober.bets.cumsum(), rng.random(_BLOCK), side="right")
        coins = rng.random((_BLOCK, len(prober.bets) + 1))
        return list(zip(decks.tolist(), bets.tolist(), coins.tolist(), strict=True))

    def begin(number: int) -> Episode:
        cards, betting_round, coins = luck_of(number // _BLOCK)[number % _BLOCK]
        place = number % 2

        def probe(game: Game) -> Action:
            its_bet = game.deal.turn == 2 * betting_round + 1 - place
            return DECLARE if its_bet else PASS

        game = Game(rules, unused, Shuffle(dealer=1, cards=cards))  # so players are places
        views = game.views([None, probe] if place == 0 else [probe, None])
        in_scope = itertools.takewhile(lambda view: view.turn < prober.tree.turns, views)
        return Episode(number, game, in_scope, itertools.cycle(coins))

    return begin
