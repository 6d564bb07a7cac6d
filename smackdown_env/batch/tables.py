"""`Tables`: thousands of games stepped in one call, with the caller playing every seat."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smackdown_env.batch import kernel
from smackdown_env.batch.engine import Engine, Flags, Indices, Shown
from smackdown_env.batch.layout import LANES
from smackdown_env.batch.snapshot import state_at
from smackdown_env.compiled.jit import CORES, in_threads
from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.actions import ACTIONS, Referee, as_actions
from smackdown_env.game.encodings import OWN
from smackdown_env.game.lists import GameList
from smackdown_env.game.observation import Masks, Observations
from smackdown_env.game.rules import NOBODY, Rules
from smackdown_env.game.shuffles import chosen_deal, seeded
from smackdown_env.game.state import State
from smackdown_env.game.task import Named, Task

TABLES_PER_THREAD = 16_384  # with fewer, waking a thread costs more than it saves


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
        games: `(count,)`, where each observation's game is in the list. It is read-only.
    """

    observations: Observations
    masks: Masks
    players: NDArray[np.int64]
    rewards: NDArray[np.float32]
    done: NDArray[np.bool_]
    illegal: NDArray[np.bool_]
    games: NDArray[np.int64]


class Tables:
    """`count` independent games. A table whose game ends starts the next in the same step.

    Args:
        rules: a `Rules`, a preset's name, or a list of games such as "train", from which each
            episode draws its own. Any field of `Rules` may follow as a keyword.
        seed: fixes every game, whatever the number of threads.
        skip_forced: make forced moves here, so that steps are real choices.
        strict: raise on a masked-out action, and leave every table as it was.
        threads: how many to use. By default, as many as the batch is large enough to repay. A list
            uses one.
        show_hands: keep `shown`, the hands shown in the latest step. It makes steps slower.
    """

    def __init__(
        self,
        rules: Named = "classic",
        count: int = 4096,
        seed: int | None = None,
        skip_forced: bool = False,
        *,
        strict: bool = False,
        threads: int | None = None,
        show_hands: bool = False,
        **house_rules: Any,
    ) -> None:
        task = Task.of(rules, house_rules)
        skipping = range(task.num_players) if skip_forced else ()
        self._engine = Engine(task, count, skipping, show_hands)
        # The passes over whole blocks need one game, and cannot stop to show a void deal.
        self._in_blocks = task.encoding == OWN and not show_hands
        if threads is None:
            threads = max(1, min(CORES, self.count // TABLES_PER_THREAD))
        self._threads = min(whole_number("threads", threads, 1, 1024), len(self._engine.blocks))
        self._referee = Referee(strict)
        self._masks: Masks | None = None
        self._shown: Shown | None = None
        self._seed = None if seed is None else whole_number("seed", seed, 0)

    @property
    def rules(self) -> Rules | GameList:
        return self._engine.task.rules

    @property
    def count(self) -> int:
        return self._engine.count

    @property
    def shown(self) -> Shown:
        """The deals that ended in the latest step, void ones too, and the hands shown in them."""
        if self._shown is None:
            raise SmackdownError("shown needs Tables(show_hands=True), and a reset()")
        return self._shown

    def state(self) -> Observations:
        """`(count, num_players * D)`: for each table, what PettingZoo's `state()` gives, which is
        every player's observation, end to end. It shows the hidden hands, so it is for a critic."""
        self._current_masks()
        return self._engine.state(self._engine.all_rows)

    def current_state(self, table: int) -> State:
        """The deal in play at one table, with each hand's cards in order of rank."""
        self._current_masks()
        return state_at(self._engine, table)

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Start a game at every table. `options` may choose the first deal, as in the envs."""
        chosen = chosen_deal(self._engine.task, options)
        if seed is not None or self._masks is None:  # not sooner, or unseeded copies would agree
            rng = seeded(self._seed if seed is None else seed)
            self._deals_rng, self._actions_rng = rng.spawn(2)
        self._engine.start(self._deals_rng, chosen, stay_open=True)
        nowhere = np.zeros(self.count, dtype=np.bool_)
        return self._look(self._no_rewards(), nowhere, nowhere.copy())

    def _no_rewards(self) -> NDArray[np.float32]:
        return np.zeros((self._engine.count, self._engine.players), dtype=np.float32)

    def _look(self, rewards: NDArray[np.float32], done: Flags, illegal: Flags) -> Step:
        rows = self._engine.all_rows
        players = self._engine.movers(rows)
        observations, masks = self._engine.observe(rows, players)
        self._masks = masks.copy()
        self._shown = self._engine.take_shown() if self._engine.show_hands else None
        self._games = self._engine.games(rows)
        self._games.flags.writeable = False  # in a single game, every step has this one
        return Step(observations, masks, players, rewards, done, illegal, self._games)

    def _step_row_by_row(self, moves: Indices) -> Step:
        engine, illegal = self._engine, self._referee.review(moves, self._current_masks())
        engine.play(engine.all_rows, moves)
        done = engine.movers(engine.all_rows) == NOBODY
        ended, rewards = np.flatnonzero(done), self._no_rewards()
        rewards[ended] = engine.showdowns(ended).payoffs
        engine.deal(ended, stay_open=True)
        return self._look(rewards, done, illegal)

    def step(self, actions: ArrayLike) -> Step:
        """Make one move at every table, for the player who is to act there."""
        engine, count, legal = self._engine, self.count, self._current_masks()
        moves = as_actions(actions, count)
        if not self._in_blocks:
            return self._step_row_by_row(moves)
        if self._referee.strict:
            self._referee.review(moves, legal)
        outputs = (
            np.empty((count, engine.observation_size), dtype=np.float32),
            np.empty((count, ACTIONS), dtype=np.int8),
            np.empty(count, dtype=np.int64),
            self._no_rewards(),
            np.zeros(count, dtype=np.bool_),
            np.empty(count, dtype=np.bool_),
        )
        self._advance(moves, *outputs)
        step = Step(*outputs, self._games)
        if np.count_nonzero(step.illegal):
            self._referee.review(moves, legal)
        self._masks = step.masks.copy()
        return step

    def _advance(self, *arrays: NDArray[Any]) -> None:
        engine, threads = self._engine, self._threads
        books, shapes, blocks = engine.books, engine.shapes, engine.blocks
        if threads == 1:
            kernel.step_all(books, shapes, blocks, *arrays)
            return

        def advance_part(part: int) -> None:
            start, stop = (len(blocks) * edge // threads for edge in (part, part + 1))
            rows = slice(start * LANES, stop * LANES)
            kernel.step_all(books, shapes, blocks[start:stop], *(array[rows] for array in arrays))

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
