"""Whole deals on the compiled engine, and every seat's choices in them."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smackdown_agents.network import Floats32
from smackdown_env.batch.engine import Engine
from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.observation import Observations
from smackdown_env.game.task import Named, Task
from smackdown_env.policies.policy import PlainPolicy, Policy
from smackdown_env.policies.seating import Player, Seating, seat_together
from smackdown_training.learners.rollouts import collector_kernel as kernel
from smackdown_training.learners.rollouts.collector_kernel import EngineArrays, RolloutBuffer

Numbers = NDArray[np.int32]


@dataclass(slots=True)
class Choices:
    """Real choices, a row each. A player's later choices in a deal come after its earlier ones.

    Attributes:
        observations: what the player saw. Both `DECLARE` and `PASS` were legal.
        chances: its chance of declaring, or calling.
        declared: whether it did.
        deals, players: in which deal, and who it was.
        following: the row of the same player's next choice in that deal, or -1.
        payoffs: what that player won when the deal ended, in stakes.
        games: where that deal's game is in the list.
    """

    observations: Observations
    chances: Floats32
    declared: NDArray[np.bool_]
    deals: Numbers
    players: Numbers
    following: Numbers
    payoffs: Floats32
    games: NDArray[np.int64]
    _policies: list[Policy]
    """As they were given. `_seated` has each deal's and player's, as an index among them."""
    _seated: NDArray[np.int64]
    _states: Observations | None = None

    @property
    def states(self) -> Observations:
        """At each choice, what PettingZoo's `state()` gives: every player's observation, end to end
        from player 0 on. It shows the hidden hands, so it is for a critic."""
        if self._states is None:
            raise SmackdownError("states needs Collector(states=True)")
        return self._states

    def __len__(self) -> int:
        return len(self.payoffs)

    def made_by(self, policy: Policy) -> "Choices":
        """Only the choices of the seats that this policy played."""
        its = np.array([each is policy for each in self._policies])
        if its.all():
            return self
        whose = self._seated[self.deals, self.players]
        kept = np.flatnonzero(its[whose])
        renumbered = np.full(len(self) + 1, -1, dtype=np.int32)
        renumbered[kept] = np.arange(len(kept))
        rows = {name: getattr(self, name).take(kept, axis=0) for name in _COLUMNS}
        rows["following"] = renumbered[rows["following"]]
        states = None if self._states is None else self._states[kept]
        return dataclasses.replace(self, **rows, _states=states)

    def returns(self, values: ArrayLike, gae_lambda: float) -> Floats32:
        """Each choice's lambda-return, given a value for each.

        It bootstraps only from the same player's next choice, since another seat's value knows
        other cards.
        """
        values, returns = np.require(values, np.float32, ["C", "W"]), np.zeros_like(self.payoffs)
        if values.shape != returns.shape:
            raise SmackdownError(f"expected {len(self)} values, not shape {values.shape}")
        kernel.lambda_returns(self.following, self.payoffs, values, float(gae_lambda), returns)
        return returns


_COLUMNS = [name for name in Choices.__slots__ if not name.startswith("_")]


class Collector:
    """Plays `deals` deals at once. It keeps nothing between calls, so there is nothing to save.

    With `states`, its choices have those too.
    """

    def __init__(self, rules: Named, deals: int = 1024, *, states: bool = False) -> None:
        self._task = task = Task.of(rules).per_deal()
        self.rules, players = task.rules, task.num_players
        self._deals = deals = whole_number("deals", deals, 1, 1 << 18)
        self._engine = Engine(task, deals, skipping=range(players))
        self._latest = np.empty((deals, players), np.int32)  # each player's last choice
        self._most = deals * (max(it.turns for it in task.games.shapes) + players) + 1
        self._with_states = bool(states)

    @property
    def arrays(self) -> EngineArrays:
        engine = self._engine
        return EngineArrays(engine.books, engine.shapes, engine.blocks, self._latest)

    def play(
        self, policy: Player, rng: np.random.Generator, opponent: Player | None = None
    ) -> Choices:
        """`policy` is player 0, and the others are `opponent`, or else `policy` too.

        The dealer's lot decides the places.
        """
        seed, players = int(rng.integers(1 << 63)), self.rules.num_players
        buffer = self.new_buffer()
        first = Seating(self._task, policy, 1)
        rest = Seating(self._task, policy if opponent is None else opponent, players - 1)
        policies, seated = seat_together([first, rest], self._deals, rng)
        count, states = self._rollout(buffer, seed, list(policies.values()), seated)
        given = list({id(it): it for it in first.given + rest.given}.values())
        by_deal, payoffs = np.empty((self._deals, players), np.float32), np.empty(count, np.float32)
        kernel.pay(self.arrays, buffer, by_deal, payoffs)
        games = self._engine.games()[buffer.deals[:count]]
        rows = (column[:count] for column in buffer)
        fields: list[Any] = [*rows, payoffs, games, given, seated, states]
        return Choices(*fields)

    def new_buffer(self) -> RolloutBuffer:
        """Long enough for as many choices as the deals can hold."""
        kinds = np.float32, np.bool_, np.int32, np.int32, np.int32
        observations = np.empty((self._most, self._engine.observation_size), np.float32)
        return RolloutBuffer(observations, *(np.empty(self._most, kind) for kind in kinds))

    def _rollout(
        self,
        buffer: RolloutBuffer,
        seed: int,
        policies: list[PlainPolicy],
        seated: NDArray[np.int64],
    ) -> tuple[int, Observations | None]:
        """How many choices were made, and their states if those are wanted."""
        kernel.reseed(self.arrays, seed)
        start, stop = 0, kernel.rollout_step(self.arrays, buffer, 0, 0)
        games = self._engine.games()
        states = [np.empty((0, self.rules.num_players * self._engine.observation_size), np.float32)]
        while start < stop:
            if self._with_states:
                states.append(self._engine.state(buffer.deals[start:stop].astype(np.int64)))
            self._engine.add_rules(games[buffer.deals[start:stop]], buffer.observations[start:stop])
            whose = seated[buffer.deals[start:stop], buffer.players[start:stop]]
            for index in np.flatnonzero(np.bincount(whose)):
                rows = start + np.flatnonzero(whose == index)
                buffer.chances[rows] = policies[index].ask(buffer.observations.take(rows, axis=0))
            start, stop = stop, kernel.rollout_step(self.arrays, buffer, start, stop)
        return stop, np.concatenate(states) if self._with_states else None
