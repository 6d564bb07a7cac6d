"""The settings that every run has. A learner's own are a subclass."""

import dataclasses
import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, get_args

import yaml
from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    WrapSerializer,
    WrapValidator,
    create_model,
    field_validator,
    model_validator,
)

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.deck import STANDARD_DECK, Deck
from smackdown_env.game.lists import GameList
from smackdown_env.game.rules import RULE_FIELDS, Rules
from smackdown_env.game.task import Task
from smackdown_env.storage import VERSIONS
from smackdown_training.settings.fields import (
    GATED,
    PAST,
    SELF,
    Count,
    Layers,
    NetworkSpec,
    Opponents,
    Optional,
    Real,
    Steps,
    Threads,
    Whole,
    Word,
    list_to_grade,
    read_deck,
)
from smackdown_training.settings.numbers import MAX_DEALS, read_real, read_whole

HELD_OUT = "validation"
FIRST_HELD_OUT = "test"  # that of a stored run or sweep that names none

LISTED = "as listed"
"""In a list of games, the value of a house rule that each game keeps for itself."""


def _unless_listed(value: Any, handler: Any) -> Any:
    return value if isinstance(value, str) and value == LISTED else handler(value)


_AS_A_SETTING: dict[Any, Any] = {
    Deck: Annotated[
        Any, PlainValidator(lambda it: read_deck(it)), PlainSerializer(lambda deck: str(deck))
    ],
    int: Whole,
    float: Real,
    int | None: Annotated[Whole | None, Optional],
}
_OR_LISTED = WrapValidator(_unless_listed), WrapSerializer(_unless_listed)
_RULE_SETTINGS: dict[str, Any] = {
    it.name: (Annotated[_AS_A_SETTING.get(it.type, Annotated[str, Word]), *_OR_LISTED], LISTED)
    for it in dataclasses.fields(Rules)
}
_OfTheGame: Any = create_model(
    "OfTheGame",
    format_version=(Whole, VERSIONS["config"]),
    rules=(Annotated[str | list[Any], Word], "classic"),
    **_RULE_SETTINGS,
)


class GameSettings(_OfTheGame):  # type: ignore[misc]
    """`rules`, and each field of `Rules`."""

    @property
    def game(self) -> Rules | GameList:
        return self.task.rules

    @property
    def task(self) -> Task:
        changes = {it: value for it in RULE_FIELDS if (value := getattr(self, it)) != LISTED}
        return _task(json.dumps(self.rules), *changes.items())

    def as_layer(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set}


@lru_cache(maxsize=64)
def _task(rules: str, *changes: tuple[str, Any]) -> Task:
    """A list of a thousand takes a good part of a second to make."""
    return Task.of(json.loads(rules), dict(changes))


Validated = TypeVar("Validated", bound=GameSettings)


def validated(kind: type[Validated], values: Mapping[str, Any]) -> Validated:
    try:
        return kind(**values)
    except ValidationError as error:
        first = error.errors()[0]
    problem = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if not first["loc"] or first["loc"] == ("deck",):
        raise SmackdownError(problem)
    name = ".".join(map(str, first["loc"]))
    given = "" if first["type"] == "missing" else f" = {shown(first['input'])}"
    raise SmackdownError(f"setting {name}{given}: {problem}")


class Settings(GameSettings):
    """A pydantic model. Subclass it to add a learner's settings, or to change a default.

    It also has `format_version`, `rules` and each field of `Rules`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    two_players_only: ClassVar[bool] = False
    single_deals_only: ClassVar[bool] = False
    why_no_lists: ClassVar[str] = ""
    is_ceiling: ClassVar[bool] = False  # it reads the rules, and reports say so
    # Tuned defaults: for self-play with a wager, which is harder to settle, and for a list of
    # games. They are keyed by `algorithm`, so a user's subclass keeps the defaults that it states.
    wager_defaults: ClassVar[dict[str, dict[str, Any]]] = {}
    list_defaults: ClassVar[dict[str, dict[str, Any]]] = {}

    algorithm: str = "ppo"
    series: Annotated[Whole | None, Optional] = None
    opponents: Opponents = {SELF: 1.0}
    pool_size: Whole = Field(8, ge=1, le=64)
    pool_every: Count = 500_000

    seed: Whole = Field(0, ge=0, lt=2**32)
    steps: Steps = 14_000_000
    seconds: Annotated[Annotated[Real, Field(gt=0, le=1e8)] | None, Optional] = None
    threads: Annotated[Threads | None, Optional] = 1

    reports: Whole = Field(12, ge=1, le=10_000)
    checkpoint_every: Count = 2_000_000
    eval_deals: Whole = Field(400_000, ge=100, le=MAX_DEALS)
    exact: bool = True
    exact_curve: bool = False
    held_out: Annotated[Annotated[str, BeforeValidator(list_to_grade)] | None, Optional] = HELD_OUT
    pictures: bool = True

    @field_validator("*", mode="before")
    @classmethod
    def _read_numbers(cls, value: Any, about: Any) -> Any:
        """So that a subclass's plain `int` and `float` take `1e6` and refuse `0,5` too, and a
        field that may be None takes `null`."""
        kind = cls.model_fields[about.field_name].annotation
        if not isinstance(value, str) or about.field_name in RULE_FIELDS:
            return value
        if type(None) in get_args(kind) and value.lower() in ("null", "~"):
            return None
        return read_whole(value) if kind is int else read_real(value) if kind is float else value

    @model_validator(mode="after")
    def _check_rules(self) -> Self:
        if self.task.encoding.series and self.single_deals_only:
            raise SmackdownError(
                f"{self.algorithm} cannot learn series, as it plays each deal apart and has no "
                "memory: use ppo, a2c or dqn"
            )
        if self.why_no_lists and not self.task.game:
            raise SmackdownError(
                f"{self.algorithm} cannot learn a list of games, as {self.why_no_lists}: use mmd "
                "or ppo"
            )
        if self.series and {SELF, PAST} & self.opponents.keys():
            raise SmackdownError(
                "a series needs fixed opponents to adapt to, such as opponents=known"
            )
        return self

    @property
    def task(self) -> Task:
        return Task.of(super().task, series=self.series)

    def tuned(self) -> dict[str, Any]:
        """The defaults that suit this task better than the fields' own."""
        tuned, task = {}, self.task
        if SELF in self.opponents and any(it.wager for it in task.games.shapes):
            tuned = self.wager_defaults.get(self.algorithm, {})
        return tuned if task.game else self.list_defaults.get(self.algorithm, tuned)

    def unused(self) -> set[str]:
        """The settings that, given the others, have no effect."""
        unused = {"steps": self.seconds, "held_out": self.task.game}
        return {name for name, reason in unused.items() if reason}

    def to_yaml(self) -> str:
        """The deck is spelt out, unless it and the preset's are the standard one."""
        data = self.model_dump(mode="json")
        if isinstance(deck := self.deck, Deck):
            data["deck"] = dataclasses.asdict(deck) | {"ranks": " ".join(deck.ranks)}
        if self.task.game and deck == Rules.preset(self.rules).deck == STANDARD_DECK:
            del data["deck"]
        # A line is never folded, which the reader would take for a slip.
        return yaml.dump(
            data, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, width=-1
        )


class NetworkSettings(Settings):
    hidden: Layers = [32, 32]
    network: Annotated[NetworkSpec | None, Optional] = None
    optimizer: Annotated[Literal["adam", "muon"], Word] = "adam"
    precision: Annotated[Literal["float32", "bfloat16"], Word] = "float32"
    device: Annotated[str, Word] = "cpu"


class ModelSettings(NetworkSettings):
    """For learners that run on the compiled perceptron, unless they are given a `network`."""

    single_deals_only = True

    threads: Annotated[Threads | None, Optional] = None
    checkpoint_every: Count = 30_000_000

    @model_validator(mode="after")
    def _check_torch_is_used(self) -> Self:
        for it in (self.optimizer, self.precision):
            if it not in ("adam", "float32") and not self.network:
                raise SmackdownError(
                    f"{it} is for a torch network: add network={GATED}, or your own"
                )
        return self

    def unused(self) -> set[str]:
        if self.network == GATED:
            return super().unused()
        return super().unused() | {"hidden" if self.network else "device"}
