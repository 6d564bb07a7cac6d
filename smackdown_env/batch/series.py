"""A series on the compiled engine: an episode is many deals, which the learner remembers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smackdown_env.batch.engine import Flags, Indices, Showdowns
from smackdown_env.batch.layout import DECLARED, LANES, STRENGTH_SHIFT
from smackdown_env.batch.solo import Played, SoloTables
from smackdown_env.game.memory import Endings, Memory, with_memory
from smackdown_env.game.observation import Observations
from smackdown_env.game.rules import NOBODY
from smackdown_env.game.task import Task
from smackdown_env.policies.seating import LEARNER


class SeriesTables(SoloTables):
    """Each deal pays as it ends, void or not, and the next begins in the same step.

    Attributes:
        endings: a row for each table that the latest step paid.
    """

    def __init__(self, task: Task, count: int, *others: Any, **options: Any) -> None:
        assert task.encoding.series
        super().__init__(Task.of(task.rules, {"on_tie": "end"}), count, *others, **options)
        self.memory = Memory(task.games[0].deck, task.encoding.series, count)

    def reset(self, rng: np.random.Generator, options: Mapping[str, Any] | None) -> None:
        self.engine.blocks["alternate"] = False  # the first dealer is chosen by lot
        super().reset(rng, options)

    def _begin_episodes(self, rows: Indices) -> None:
        self.engine.blocks["alternate"] = True
        self.memory.forget(rows)
        super()._begin_episodes(rows)

    def play(self, actions: ArrayLike, idle: Flags | None = None) -> Played:
        played = super().play(actions, idle)
        self.endings = self._endings(ended := np.flatnonzero(played.paid))
        self.memory.record(ended, self.endings)
        done = played.paid & (self.memory.played == self.memory.length)
        self.engine.deal(going_on := ended[~done[ended]])
        self._play_opponents(going_on)
        last_deals = Showdowns(*(column[done[ended]] for column in played.showdowns))
        return played._replace(done=done, showdowns=last_deals)

    def _endings(self, rows: Indices) -> Endings:
        """The finished deals at `rows`, as the learner saw them."""
        blocks, (block, lane) = self.engine.blocks, np.divmod(rows, LANES)
        place = (blocks["first"][block, lane] != LEARNER).astype(np.int64)
        theirs = blocks["hands"][block, 1 - place, lane] >> STRENGTH_SHIFT
        turn = blocks["clock"][block, lane].astype(np.int64) // 2
        declarer = np.where(blocks["status"][block, lane] == DECLARED, turn % 2, NOBODY)
        return Endings(place, declarer, turn, np.where(blocks["folded"][block, lane], -1, theirs))

    def observe(self, collected: Flags | None = None) -> Observations:
        return with_memory(super().observe(collected), self.memory.entries)

    def observations_at(self, rows: Indices) -> Observations:
        return with_memory(super().observations_at(rows), self.memory.entries[rows])

    def final_facts(self, played: Played) -> dict[str, Indices]:
        return super().final_facts(played) | {"opponent": self.seated[played.done, 1]}

    def arrays(self) -> dict[str, NDArray[Any]]:
        names = "played", "passes", "tallies", "entries"
        return super().arrays() | {f"memory.{it}": getattr(self.memory, it) for it in names}
