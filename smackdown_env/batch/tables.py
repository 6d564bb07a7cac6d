"""`Tables`: thousands of games stepped in one call, with the caller playing every seat."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smackdown_env.actions import ACTIONS, Referee, as_actions
from smackdown_env.batch import kernel
from smackdown_env.batch.engine import Engine
from smackdown_env.batch.records import LANES
from smackdown_env.deal import chosen_deal, seeded
from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.jit import CORES, in_threads
from smackdown_env.observation import OBSERVATION_SIZE, Masks, Observations
from smackdown_env.rules import Rules, resolve_rules

TABLES_PER_THREAD = 8192  # with fewer, waking a thread costs more than it saves


@dataclass(slots=True)
class Step:
    """Every table after a step. The arrays are the caller's to keep.

    Attributes:
        observations: `(count, D)`, what the player to act sees.
        masks: `(count, 3)`, that player's legal actions.
        players: `(count,)`, who is to act.
        rewards: `(count, num_players)`, the payoffs of the games that just ended, else 0.
        done: `(count,)`, where a game just ended. The first three already show the next game.
        illegal: `(count,)`, where the action was masked out and became a draw or a pass.
    """

    observations: Observations
    masks: Masks
    players: NDArray[np.int64]
    rewards: NDArray[np.float32]
    done: NDArray[np.bool_]
    illegal: NDArray[np.bool_]


class Tables:
    """`count` independent games. A table whose game ends starts the next in the same step.

    Args:
        rules: a `Rules` or a preset's name. Any field of `Rules` may follow as a keyword.
        seed: fixes every game, whatever the number of threads.
        skip_forced: make forced moves here, so that steps are real choices.
        strict: raise on a masked-out action, and leave every table as it was.
        threads: how many to use. By default, as many as the batch is large enough to repay.
    """

    def __init__(
        self,
        rules: Rules | str = "classic",
        count: int = 4096,
        seed: int | None = None,
        skip_forced: bool = False,
        *,
        strict: bool = False,
        threads: int | None = None,
        **house_rules: Any,
    ) -> None:
        rules = resolve_rules(rules, **house_rules)
        self._engine = Engine(rules, count, range(rules.num_players) if skip_forced else ())
        if threads is None:
            threads = max(1, min(CORES, self.count // TABLES_PER_THREAD))
        self._threads = min(whole_number("threads", threads, 1, 1024), len(self._engine.blocks))
        self._referee = Referee(strict)
        self._masks: Masks | None = None
        self._seed(seed)

    @property
    def rules(self) -> Rules:
        return self._engine.rules

    @property
    def count(self) -> int:
        return len(self._engine.hands)

    def _seed(self, seed: int | None) -> None:
        self._deals_rng, self._actions_rng = seeded(seed).spawn(2)

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Start a game at every table. `options` may choose the first deal, as in the envs."""
        chosen = chosen_deal(self.rules.num_players, options)
        if seed is not None:
            self._seed(seed)
        self._engine.start(self._deals_rng, chosen, stay_open=True)
        rows = self._engine.all_rows
        players = self._engine.movers(rows)
        observations, masks = self._engine.observe(rows, players)
        self._masks = masks.copy()
        rewards = np.zeros(self._engine.hands.shape, dtype=np.float32)
        done = np.zeros(self.count, dtype=np.bool_)
        return Step(observations, masks, players, rewards, done, done.copy())

    def step(self, actions: ArrayLike) -> Step:
        """Make one move at every table, for the player who is to act there."""
        engine, count, legal = self._engine, self.count, self._current_masks()
        moves = as_actions(actions, count)
        if self._referee.strict:
            self._referee.review(moves, legal)
        outputs = (
            np.empty((count, OBSERVATION_SIZE), dtype=np.float32),
            np.empty((count, ACTIONS), dtype=np.int8),
            np.empty(count, dtype=np.int64),
            np.zeros(engine.hands.shape, dtype=np.float32),
            np.zeros(count, dtype=np.bool_),
            np.empty(count, dtype=np.bool_),
        )
        self._advance(engine.hands, moves, *outputs)
        step = Step(*outputs)
        if np.count_nonzero(step.illegal):
            self._referee.review(moves, legal)
        self._masks = step.masks.copy()
        return step

    def _advance(self, *arrays: NDArray[Any]) -> None:
        book, blocks, threads = self._engine.book, self._engine.blocks, self._threads
        if threads == 1:
            kernel.step_all(book, blocks, *arrays)
            return

        def advance_part(part: int) -> None:
            start, stop = (len(blocks) * edge // threads for edge in (part, part + 1))
            rows = slice(start * LANES, stop * LANES)
            kernel.step_all(book, blocks[start:stop], *(array[rows] for array in arrays))

        in_threads(advance_part, threads)

    def random_actions(self) -> NDArray[np.int64]:
        """A uniformly random legal action for every table."""
        actions = np.empty(len(self._current_masks()), dtype=np.int64)
        seed = self._actions_rng.bit_generator.random_raw() >> 1
        kernel.random_actions(self._engine.blocks, seed, actions)
        return actions

    def _current_masks(self) -> Masks:
        if self._masks is None:
            raise SmackdownError("call reset() first")
        return self._masks
