"""Simulated matches, in which the agent has each place equally often."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from smackdown_env.batch.engine import Engine, Indices
from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.engine import Game
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.game.shuffles import ChosenDeal, seeded
from smackdown_env.game.task import Named, Task
from smackdown_env.intervals import NORMAL_95, Estimate, largest_payoff, margin_of
from smackdown_env.policies.actor import Actor, action_of, is_actor, unreadable_replies
from smackdown_env.policies.policy import EAGER, PlainPolicy
from smackdown_env.policies.seating import (
    AnyAgent,
    Player,
    Pool,
    Seating,
    SeatsAtOneTable,
    for_each_seat,
    seat_of,
    seat_together,
)
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.core.tabular import NotAFunctionError
from smackdown_env.solver.from_choices.baseline import scores_without_luck
from smackdown_env.solver.grading.action_values import samples_from
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_training.settings.numbers import ACTOR_DEALS, MAX_DEALS

__all__ = ["Match", "Score", "play_match"]

_DECKS_AT_ONCE = 32_768
_MOST_ACTORS_DEALS = 2_000_000


@dataclass(frozen=True)
class Score(Estimate):
    """Stakes per deal, give or take `margin` at 95%, and the shares of deals won, lost and void."""

    win: float
    loss: float
    void: float
    share_margin: float
    """Each of the three shares is right to within this, at 95%."""


@dataclass(frozen=True)
class Match:
    deals: int
    overall: Score
    by_place: tuple[Score, ...]
    unreadable: int = 0
    """Choices that were made for a text actor, because its replies could not be read."""


def play_match(
    rules: Named | Task,
    agent: AnyAgent,
    opponent: AnyAgent | Sequence[AnyAgent],
    *,
    deals: int | None = None,
    seed: int = 0,
) -> Match:
    """Play about `deals` deals: 200,000, or 1,000 if an actor plays.

    A list of opponents sits clockwise from the agent's left. Between policies, every deck is
    replayed with the agent in each place, and the overall interval treats those replays as one
    sample. A `Pool` gives its seat a policy for each deck. An actor might remember a deck, so it
    gets fresh ones. Between one actor and one policy, the solver takes the luck out of the scores.
    Policies can also play a list of games, of which each deck draws one.
    """
    task, rng = Task.of(rules).per_deal(), seeded(seed)
    players, everyone = task.num_players, [agent, *for_each_seat(opponent, task.num_players - 1)]
    with_actors = any(map(is_actor, everyone))
    deals = (ACTOR_DEALS if with_actors else 200_000) if deals is None else deals
    decks = max(2, -(-whole_number("deals", deals, 1, MAX_DEALS) // players))
    unread, totals = unreadable_replies(*everyone), np.zeros((players + 1, 4))
    batches: Any = (
        [_one_by_one(resolve_rules(task.rules), everyone, decks, rng)]
        if with_actors
        else _on_tables(task, agent, opponent, decks, rng)
    )
    for payoffs, scores in batches:  # each as [the agent's place, deck]
        sums = scores, scores**2, payoffs > 0, payoffs < 0
        totals[:players] += np.sum(sums, axis=2).T
        totals[players, :2] += scores.mean(axis=0).sum(), (scores.mean(axis=0) ** 2).sum()
    totals[players, 2:] = totals[:players, 2:].mean(axis=0)
    largest = largest_payoff(*task.games.shapes)
    *by_place, overall = (_score(largest, decks, *row) for row in totals.tolist())
    if totals[players, 1] == 0 and not with_actors and _all_one_policy(everyone):
        overall = dataclasses.replace(overall, margin=0.0)  # they tie for certain
    return Match(decks * players, overall, tuple(by_place), unreadable_replies(*everyone) - unread)


def _all_one_policy(players: Sequence[Any]) -> bool:
    policies = Pool(EAGER if it is None else it for it in players).policies
    return all((policy == policies[0]) is True for policy in policies)


def _on_tables(
    task: Task, agent: Any, opponent: Any, decks: int, rng: np.random.Generator
) -> Iterator[tuple[Floats, Floats]]:
    """The payoffs, which are the scores too, of many decks at a time."""
    players = task.num_players
    seatings = Seating(task, agent, 1), Seating(task, opponent, players - 1)
    for start in range(0, decks, _DECKS_AT_ONCE):
        count = min(_DECKS_AT_ONCE, decks - start)
        engine, shuffle = Engine(task, count, skipping=range(players)), int(rng.integers(1 << 63))
        distinct, table = seat_together(seatings, count, rng)
        policies = list(distinct.values())
        payoffs = np.array(
            [_replay(engine, shuffle, policies, table, at, rng) for at in range(players)]
        )
        yield payoffs, payoffs


def _replay(
    engine: Engine,
    shuffle: int,
    policies: Sequence[PlainPolicy],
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


def _one_by_one(
    rules: Rules, everyone: Sequence[AnyAgent], decks: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """On the plain engine. At two players, a lone actor's choices are kept, for the solver."""
    players = rules.num_players
    if decks * players > _MOST_ACTORS_DEALS:
        raise SmackdownError(f"a match with an actor has at most {_MOST_ACTORS_DEALS:,} deals")
    table = SeatsAtOneTable(Task.of(rules), everyone, players)
    actors = [player for player, agent in enumerate(everyone) if is_actor(agent)]
    watched = actors[0] if players == 2 and len(actors) == 1 else None
    payoffs, turns = np.zeros((decks, players)), np.zeros((decks, players), dtype=np.int64)
    made = []
    for deck, place in itertools.product(range(decks), range(players)):
        agents = table.draw(rules, rng)[0]
        game = Game(rules, rng, ChosenDeal(rules, dealer=(-place - 1) % players, cards={}))
        seats = [None if at == watched else seat_of(it, rng) for at, it in enumerate(agents)]
        for view in game.views(seats):
            action = action_of(cast(Actor, agents[game.mover]), view)
            made.append((2 * deck + view.place, view, action))
            game.play(action)
        assert game.showdown is not None
        payoffs[deck, place], turns[deck, place] = game.showdown.payoffs[0], game.deal.turn

    scores = payoffs
    with suppress(NotAFunctionError):  # the solver cannot stand in for a policy that samples inside
        if watched is not None:
            policy = as_one_policy(cast(Player, everyone[1 - watched]), rules)
            without_luck = partial(scores_without_luck, rules, policy, samples_from(rules, made))
            if watched == 0:
                scores = without_luck(payoffs, turns)
            else:  # the actor is the opponent, so it has the other place and the other payoff
                scores = -without_luck(-payoffs[:, ::-1], turns[:, ::-1])[:, ::-1]
    return payoffs.T, scores.T


def _score(
    largest: float, count: int, total: float, squares: float, wins: float, losses: float
) -> Score:
    margin = margin_of(largest, squares - total**2 / count, count)
    shares = wins / count, losses / count, (count - wins - losses) / count
    return Score(total / count, margin, *shares, share_margin=NORMAL_95 * 0.5 / count**0.5)
