"""Playing an agent against the prober, for no more than so many choices."""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from smackdown_agents.text import TextActor
from smackdown_env.game.actions import DECLARE, PASS
from smackdown_env.game.cards import DECK
from smackdown_env.game.deal import CHANCE, Deal
from smackdown_env.game.state import View, view_of
from smackdown_env.policies.actor import Actor, action_of, is_actor, kept_apart, reset_actors
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.estimation import Prober
from smackdown_training.evaluation.choice_log import ChoiceLog, Made

_BLOCK = 256  # deals that are shuffled at once

Probed = list[tuple[View, Made]]
"""The choices of one deal."""


class Script(NamedTuple):
    """All the luck of one deal. It depends on the seed and the deal's number alone."""

    number: int
    cards: list[int]
    betting_turn: int
    coins: list[float]
    """For a policy's choices."""


def scripts(prober: Prober, seed: int) -> Iterator[Script]:
    rounds = len(prober.bets)
    for block in itertools.count():
        rng = np.random.default_rng([seed, block])
        decks = rng.permuted(np.tile(DECK, (_BLOCK, 1)), axis=1).tolist()
        bets = np.searchsorted(prober.bets.cumsum(), rng.random(_BLOCK), side="right").tolist()
        coins = rng.random((_BLOCK, rounds + 1)).tolist()
        for at in range(_BLOCK):
            number = block * _BLOCK + at
            yield Script(number, decks[at], 2 * bets[at] + 1 - number % 2, coins[at])


def positions(prober: Prober, script: Script) -> Iterator[View]:
    """Each choice that the agent would come to, if it passed at all those before."""
    deal, place, cards = Deal(prober.scope.rules), script.number % 2, iter(script.cards)
    while deal.mover is not None and deal.turn < prober.scope.turns:
        if deal.mover == CHANCE:
            deal.play(next(cards))
        elif len(legal := deal.legal_actions()) == 1:
            deal.play(legal[0])
        elif deal.mover == place:
            yield view_of(deal, place)
            deal.play(PASS)
        else:
            deal.play(DECLARE if deal.turn == script.betting_turn else PASS)


class Probing:
    """Deals are taken in order. One is begun only if the cap would hold however long it and those
    in play turn out to be, so the same deals are played with any number of workers."""

    def __init__(
        self, prober: Prober, agent: PlainPolicy | Actor, log: ChoiceLog, workers: int
    ) -> None:
        self._prober, self._log, self._workers = prober, log, workers
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for each in kept_apart([agent] * workers):
            self._idle.put(each)
        self._stopping = False

    def run(self, choices: int, seed: int, progress: Callable[[int], None]) -> list[Probed]:
        longest, made = longest_deal(self._prober), 0
        deals: list[Probed] = []
        playing: dict[Future[Probed], int] = {}
        with ThreadPoolExecutor(self._workers) as pool, self._stopping_the_workers():
            for script in scripts(self._prober, seed):
                while playing and (
                    len(playing) == self._workers or made + longest * (len(playing) + 1) > choices
                ):
                    for done in wait(playing, return_when=FIRST_COMPLETED).done:
                        deals[playing.pop(done)] = done.result()
                        made += len(done.result())
                    progress(made)
                if made + longest > choices:
                    break
                found = self._from_the_log(script)
                if found is None and self._workers > 1:
                    playing[pool.submit(self._play, script)] = script.number
                elif found is None:
                    found = self._play(script)
                deals.append(found or [])
                made += len(deals[-1])
                progress(made)
        return deals

    @contextmanager
    def _stopping_the_workers(self) -> Iterator[None]:
        """After an error or Ctrl-C, each finishes the choice that it is making, and no more."""
        try:
            yield
        finally:
            self._stopping = True

    def _from_the_log(self, script: Script) -> Probed | None:
        """None unless the log has the whole deal."""
        if script.number not in self._log.deals:
            return None
        views, made = list(positions(self._prober, script)), self._log.deals[script.number]
        finished = made[-1].declared or len(made) == len(views)
        return list(zip(views, made, strict=False)) if finished else None

    def _play(self, script: Script) -> Probed:
        agent, probed = self._idle.get(), Probed()
        try:
            reset_actors([agent])
            for view, coin in zip(positions(self._prober, script), script.coins, strict=False):
                if is_actor(agent):
                    declared = action_of(agent, view) == DECLARE
                else:
                    declared = bool(coin < agent.ask(view.observation[None])[0])
                exchanges = agent.exchanges if isinstance(agent, TextActor) else []
                made = Made(declared, bool(exchanges) and not exchanges[-1].readable)
                self._log.add(script.number, len(probed), view, made, exchanges)
                probed.append((view, made))
                if declared or self._stopping:
                    break
        finally:
            self._idle.put(agent)
        return probed


def longest_deal(prober: Prober) -> int:
    """The most choices that the agent can have in one: each of its turns, and an answer."""
    return len(prober.bets) + bool(prober.bets.any())
