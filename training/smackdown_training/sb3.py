"""For your own Stable-Baselines3 loops. This module needs the `train` extra."""

from stable_baselines3.common.callbacks import BaseCallback

from smackdown_agents.sb3 import as_actor, as_policy
from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.task import Named, Task
from smackdown_env.solver import Bounds
from smackdown_env.solver.grading.figures import quick_exploitability
from smackdown_env.solver.limits import is_quick
from smackdown_training.learners.sb3.vec_env import SmackdownVecEnv

__all__ = ["ExploitabilityCallback", "SmackdownVecEnv", "as_actor", "as_policy"]


class ExploitabilityCallback(BaseCallback):
    """Logs `eval/exploitability` (the upper bound) and `eval/exploitability_lower`.

    Args:
        rules: the game, or the list of games, to grade the model at. It must be quick to grade: for
            two players, or with a small deck.
        every: steps between measurements. There is also one when training ends.
        horizon: the largest hand to consider. The default covers all of `trap`.

    Attributes:
        history: `(steps, Bounds)` for each measurement.
    """

    def __init__(self, rules: Named, every: int = 100_000, *, horizon: int | None = None) -> None:
        super().__init__()
        self.history: list[tuple[int, Bounds]] = []
        self._task = Task.of(rules)
        if not is_quick(*self._task.games):
            raise SmackdownError(
                f"{self._task} takes too long to grade again and again: "
                "ExploitabilityCallback is for 2 players, or for a small deck"
            )
        self._every = whole_number("every", every, 1)
        self._horizon = horizon

    def _on_step(self) -> bool:
        measured_at = self.history[-1][0] if self.history else 0
        if not 0 <= self.num_timesteps - measured_at < self._every:
            self._measure()
        return True

    def _on_training_end(self) -> None:
        self._measure()
        self.logger.dump(self.num_timesteps)

    def _measure(self) -> None:
        bounds = quick_exploitability(self._task.games, as_policy(self.model), self._horizon)
        self.history.append((self.num_timesteps, bounds))
        self.logger.record("eval/exploitability", bounds.upper)
        self.logger.record("eval/exploitability_lower", bounds.lower)
