"""Asking an actor for its choices in many episodes: several at once, and none of them twice."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from smackdown_agents.text import TextActor
from smackdown_env.errors import SmackdownError, shown, whole_number
from smackdown_env.game.cards import format_cards
from smackdown_env.game.engine import Game
from smackdown_env.game.rules import Rules
from smackdown_env.game.state import View
from smackdown_env.policies.actor import Actor, Sampler, action_of, kept_apart
from smackdown_env.policies.border import call_users
from smackdown_training.console import note
from smackdown_training.evaluation.choice_log import ChoiceLog, Made, identity_of, opened_log

MAX_WORKERS = 256


class Episode(NamedTuple):
    """All its luck depends on its number alone. `views` are the actor's choices in `game`."""

    number: int
    game: Game
    views: Iterator[View]
    coins: Iterator[float]


Answered = tuple[Episode, list[tuple[View, Made]]]


@dataclass
class Asking:
    """How an actor is asked.

    Attributes:
        workers: how many episodes are asked about at once, each with a copy of the actor.
        log: a file that gets each choice as it is made.
        resume: go on from a log that is there already. Without it, such a log is refused.
        name: by which the log knows the agent. By default, that of its class or function.
    """

    workers: int = 1
    log: str | os.PathLike[str] | None = None
    resume: bool = False
    name: str | None = None

    def opened(self, actor: Actor, rules: Rules, **about: Any) -> AbstractContextManager[ChoiceLog]:
        whole_number("workers", self.workers, 1, MAX_WORKERS)
        if self.log is None and self.resume:
            raise SmackdownError("resume=True needs the earlier choices, as log=...")
        if self.log is None:
            return nullcontext(ChoiceLog())
        whose = identity_of(actor, rules) | {"rules": rules.to_data()} | about
        whose["agent"] = self.name or whose["agent"]
        return opened_log(Path(self.log), whose, self.resume)


def _remembers_nothing(actor: Actor) -> bool:
    """Our own text actors do not. A user's subclass might."""
    return isinstance(actor, TextActor) and type(actor).__module__.startswith("smackdown_")


class Questioner:
    def __init__(
        self, actor: Actor, begin: Callable[[int], Episode], log: ChoiceLog, workers: int
    ) -> None:
        self._begin, self._log, self._workers = begin, log, workers
        self._idle: SimpleQueue[Actor] = SimpleQueue()
        for each in kept_apart([actor] * workers):
            self._idle.put(each)
        self._ended: SimpleQueue[Answered | BaseException] = SimpleQueue()
        self._stopping = self._reworded = False

    def run(self, numbers: Iterable[int], room: Callable[[int, int], bool]) -> Iterator[Answered]:
        """Each episode as it ends. The next is begun only if there is `room` for it, given the
        choices of those that have ended and how many are in play."""
        waiting = iter(numbers)
        made = playing = 0
        with self._workers_at_hand() as pool:
            while True:
                # Keep every worker busy, and then wait for one of them to finish.
                while playing < self._workers and room(made, playing):
                    if (number := next(waiting, None)) is None:
                        break
                    self._start(pool, number)
                    playing += 1
                if not playing:
                    return
                episode, choices = self._next_to_end()
                made, playing = made + len(choices), playing - 1
                yield episode, choices

    @contextmanager
    def _workers_at_hand(self) -> Iterator[ThreadPool]:
        """If the run is cut short, the choices that are being made may still be paid for.
        A ThreadPoolExecutor could not drop them, as Python waits for its threads to end."""
        with ThreadPool(self._workers) as pool:
            try:
                yield pool
            finally:
                self._stopping = True
                if self._log.path and self._idle.qsize() < self._workers:
                    note("Waiting to log the choices that are being made. Ctrl-C drops them.")
                    pool.close()
                    pool.join()

    def _start(self, pool: ThreadPool, number: int) -> None:
        if self._workers == 1:  # in this thread, as an actor that is not safe in others expects
            self._ended.put(self._play(number))
        else:
            done = self._ended.put
            pool.apply_async(self._play, [number], callback=done, error_callback=done)

    def _next_to_end(self) -> Answered:
        if isinstance(ended := self._ended.get(), BaseException):
            raise ended
        return ended

    def _play(self, number: int) -> Answered:
        actor = self._idle.get()
        try:
            return self._played(actor, number, self._log.episodes.get(number, []))
        finally:
            self._idle.put(actor)

    def _played(self, actor: Actor, number: int, logged: list[Made]) -> Answered:
        episode, choices = self._begin(number), list[tuple[View, Made]]()
        if isinstance(actor, Sampler):
            actor.coins = episode.coins
        call_users("the actor", actor.reset)
        for at, view in enumerate(episode.views):
            if at < len(logged):
                made = self._checked(actor, number, view, logged[at])
                if isinstance(actor, Sampler):
                    next(actor.coins)  # so that a later choice does not get this one's luck
            elif logged and not _remembers_nothing(actor):  # it would have missed the start
                return self._played(actor, number, [])
            elif self._stopping:
                break
            else:
                made = self._asked(actor, number, at, view)
            choices.append((view, made))
            episode.game.play(made.action)
        return episode, choices

    def _checked(self, actor: Actor, number: int, view: View, made: Made) -> Made:
        if (made.place, made.hand) != (view.place, format_cards(view.hand)):
            raise SmackdownError(
                f"{self._log.path} has lines of another log: its deal {number} has the hand "
                f"{shown(made.hand)}, where this seed deals {format_cards(view.hand)}"
            )
        if isinstance(actor, TextActor) and made.prompt:
            self._reworded |= made.prompt != actor.prompt(view)
        return made

    def _asked(self, actor: Actor, number: int, at: int, view: View) -> Made:
        if self._reworded:
            raise SmackdownError(
                f"the prompts in {self._log.path} were worded otherwise, so it can be read but "
                "not added to: ask for no more choices than it has, or begin a new log"
            )
        action = action_of(actor, view)
        said = actor.exchanges if isinstance(actor, TextActor) else []
        made = Made(action, unreadable=bool(said) and not said[-1].readable)
        self._log.add(number, at, view, made, said)
        return made
