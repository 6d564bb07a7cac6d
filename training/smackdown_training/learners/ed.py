"""Exploitability descent (Lockhart and others, 2019): the loss is the exact exploitability.

Each update asks the network about every choice of a few games, and takes a step down the slope of
their mean exploitability. It reads the rules and sees no rewards, so it is a ceiling for the other
learners, and no rival: it shows what a network can hold.
"""

from collections import defaultdict
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, cast

import numpy as np
from pydantic import Field, model_validator

from smackdown_agents.one_hot_features import DECLARING, PASSING
from smackdown_env.errors import SmackdownError
from smackdown_env.game.rules import Rules
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.tabular_game import TabularGame, hands_by_turn, sizes_of, why_not_tabular
from smackdown_training.learners.interface import Learner, LearnerState, annealed
from smackdown_training.learners.models.choice import new_model
from smackdown_training.settings.base import ModelSettings
from smackdown_training.settings.fields import (
    GATED,
    Count,
    Layers,
    NetworkSpec,
    Optional,
    Rate,
    Share,
    Steps,
    Threads,
    Whole,
    Word,
)

if TYPE_CHECKING:  # its settings can be read without torch
    from smackdown_training.learners.models.torch_model import TorchModel

_UPDATES_AT_ONE_GAME = 1500


class EDSettings(ModelSettings):
    two_players_only = is_ceiling = True

    steps: Steps = 12_000_000
    threads: Annotated[Threads | None, Optional] = 1
    reports: Whole = Field(3, ge=1, le=10_000)
    checkpoint_every: Count = 6_000_000
    hidden: Layers = [128, 128, 128]
    network: NetworkSpec = GATED
    optimizer: Annotated[Literal["adam", "muon"], Word] = "muon"
    batches: Whole = Field(4, ge=1, le=1000)
    batch_games: Whole = Field(2, ge=1, le=64)
    learning_rate: Rate = 0.006
    final_learning_rate: Share = 0.00012
    warm_up: Whole = Field(50, ge=0)

    @model_validator(mode="after")
    def _check_games(self) -> Self:
        for reason in filter(None, map(why_not_tabular, self.task.games.shapes)):
            raise SmackdownError(f"ed learns only small games, such as tiny or large: {reason}")
        return self

    def tuned(self) -> dict[str, Any]:
        """One game may have fifty choices or fifty thousand, and needs about as many updates."""
        if not (game := self.task.game):
            return {}
        return {"steps": _UPDATES_AT_ONE_GAME * max(1, len(_at_one_game(game).places))}

    def unused(self) -> set[str]:
        drawing = {"batches", "batch_games"} if self.task.game else set()
        return super().unused() | drawing | {"opponents", "pool_size", "pool_every"}


class ED(Learner):
    Settings = EDSettings

    def __init__(self, settings: EDSettings) -> None:
        super().__init__(settings)
        self.model = cast("TorchModel", new_model(settings, self.rng))
        self._losses: list[float] = []
        # Games of the same sizes go through as one batch. With no wager, each has its own rows.
        games, alike = self._task.games, defaultdict(list)
        for number, shape in enumerate(games.packed.shape):
            rules = games.shapes[shape]
            alike[sizes_of(rules), None if rules.wager else number].append(number)
        self._groups = list(alike.values())
        # A large game costs more than it teaches, so it is drawn less often.
        weights = [len(it) / hands_by_turn(*sizes).sum() ** 0.5 for (sizes, _), it in alike.items()]
        self._weights = np.array(weights) / sum(weights)

    def update(self, progress: float) -> int:
        settings, batches, states, total = self.settings, self._batches(), 0, 0.0
        for game in batches:
            *rows, width = game.observations.shape
            outputs = self.model.outputs(game.observations.reshape(-1, width))
            chances = (outputs[:, DECLARING] - outputs[:, PASSING]).sigmoid()
            loss = game.exploitability(chances.reshape(rows)).mean() / len(batches)
            loss.backward()
            states, total = states + len(chances), total + loss.item()
        rising = min(1, (self.model.steps + 1) / (settings.warm_up + 1))
        self.model.descend(rising * annealed(settings, "learning_rate", progress, 1))
        self._losses.append(total)
        return states

    def _batches(self) -> list[TabularGame]:
        if game := self._task.game:
            return [_at_one_game(game)]
        batches = []
        for group in self.rng.choice(len(self._groups), self.settings.batches, p=self._weights):
            size = min(self.settings.batch_games, len(self._groups[group]))
            numbers = self.rng.choice(self._groups[group], size, replace=False)
            batches.append(TabularGame([self._task.games[it] for it in numbers.tolist()]))
        return batches

    def policy(self) -> PlainPolicy:
        return self.model.policy()

    def metrics(self) -> dict[str, float]:
        losses, self._losses = self._losses, []
        return {"loss": float(np.mean(losses))} if losses else {}

    def state(self) -> LearnerState:
        return {"model": self.model.state(), "losses": self._losses}

    def restore(self, state: LearnerState) -> None:
        self.model.restore(state["model"])
        self._losses = state["losses"]


@lru_cache(maxsize=4)
def _at_one_game(rules: Rules) -> TabularGame:
    return TabularGame(rules)
