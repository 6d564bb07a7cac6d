"""What the two vector environments share: Gymnasium's, and Stable-Baselines3's."""

from typing import Any

from smackdown_env.batch.series import SeriesTables
from smackdown_env.batch.snapshot import state_at
from smackdown_env.batch.solo import SoloTables
from smackdown_env.game.observation import Masks
from smackdown_env.game.state import State
from smackdown_env.game.task import Task
from smackdown_env.policies.seating import Opponent


class OnSoloTables:
    def _set_tables(self, task: Task, *options: Any) -> None:
        """`options` are those of `SoloTables`."""
        self.rules = task.rules
        self._tables = (SeriesTables if task.encoding.series else SoloTables)(task, *options)

    @property
    def opponent(self) -> Opponent:
        """Set it, and the new one plays from each table's next episode."""
        return self._tables.opponent

    @opponent.setter
    def opponent(self, opponent: Opponent) -> None:
        self._tables.opponent = opponent

    def action_masks(self) -> Masks:
        return self._tables.masks.copy()

    def current_state(self, table: int) -> State:
        """The deal at one table, with each hand's cards in order of rank."""
        self._tables.masks  # noqa: B018 (raises before the first reset)
        return state_at(self._tables.engine, table)
