"""The types of settings. Each takes a value as Python gives it, or as text that someone typed."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from smackdown_agents.imports import is_import
from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.deck import Deck
from smackdown_env.game.lists import GameList
from smackdown_env.game.rules import is_list_name
from smackdown_training.settings.numbers import read_real, read_whole
from smackdown_training.settings.text import lower_keys

SELF, PAST = "self", "past"
MOST_GRADED = 1000  # games of one list, in a row of metrics or a final report
GATED = "gated"  # the torch network that we ship
_MOST_LAYERS = 8


def _whole(value: Any) -> Any:
    return read_whole(str(value)) if isinstance(value, str | bool) else value  # True is not 1


def _real(value: Any) -> Any:
    return read_real(str(value)) if isinstance(value, str | bool) else value


def _word(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _nothing(value: Any) -> Any:
    return None if _word(value) in ("null", "none", "~", "") else value


def _layers(value: Any) -> Any:
    if isinstance(value, str) and "," in value:
        raise ValueError("must be a list in brackets, such as [64, 64]")
    if isinstance(value, list | tuple) and not 1 <= len(value) <= _MOST_LAYERS:
        raise ValueError(f"must have 1 to {_MOST_LAYERS} widths, such as [64, 64]")
    return [value] if isinstance(value, str | int) else value


def _weighted(value: Any) -> Any:
    """One name, a list of names with equal weights, or a mapping from name to weight."""
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | dict) or not all(isinstance(name, str) for name in names):
        raise ValueError("must be a name, a list of names, or a mapping from names to weights")
    weights = names if isinstance(names, dict) else dict.fromkeys(names, 1.0)
    mix = {name.lower() if name.lower() in (SELF, PAST) else name: w for name, w in weights.items()}
    if len(mix) < len(names):
        raise ValueError("names an opponent twice")
    return mix


def _summable(weights: dict[str, float]) -> dict[str, float]:
    if math.isinf(sum(weights.values())):
        raise ValueError("has weights too large to add up: only their ratios matter")
    return weights


def _network(spec: str) -> str:
    if spec.strip().lower() == GATED:
        return GATED
    if not is_import(spec):
        raise ValueError(f"must be {GATED} or <module>:<callable>")
    return spec


def list_to_grade(name: object) -> str:
    """The name of one of our lists, which is short enough to be graded whole again and again."""
    if not isinstance(name, str) or not is_list_name(name):
        raise SmackdownError("must name a list of games, such as validation, test or test:20")
    games = GameList(name)
    if len(games) > MOST_GRADED:
        raise SmackdownError(f"may have {MOST_GRADED:,} games at most, as large:{MOST_GRADED} has")
    return str(games.name)


Optional = BeforeValidator(_nothing)
Whole = Annotated[int, BeforeValidator(_whole)]
Real = Annotated[float, BeforeValidator(_real)]
Word = BeforeValidator(_word)
NetworkSpec = Annotated[str, AfterValidator(_network)]

Count = Annotated[Whole, Field(ge=1)]
Steps = Annotated[Whole, Field(ge=1, le=10**12)]
Batch = Annotated[Whole, Field(ge=2, le=1 << 18)]
Memory = Annotated[Whole, Field(ge=1, le=1 << 22)]
Threads = Annotated[Whole, Field(ge=1, le=256)]
Share = Annotated[Real, Field(ge=0, le=1)]
Rate = Annotated[Real, Field(gt=0, le=1)]
Weight = Annotated[Real, Field(ge=0, le=100)]
Layers = Annotated[
    list[Annotated[Whole, Field(ge=1, le=1024)]],
    Field(min_length=1, max_length=_MOST_LAYERS),
    BeforeValidator(_layers),
]
Opponents = Annotated[
    dict[str, Annotated[Real, Field(gt=0)]],
    Field(min_length=1, max_length=64),
    BeforeValidator(_weighted),
    AfterValidator(_summable),
]


def read_deck(value: Any, base: Deck | None = None) -> Deck:
    if isinstance(value, dict):
        value = lower_keys(value.items(), "the deck")
        for key in value.keys() & {"suits", "hand_size"}:
            try:
                value[key] = _whole(value[key])
            except ValueError:
                problem = f"the deck's {key} must be a whole number, not {shown(value[key])}"
                raise SmackdownError(problem) from None
    return Deck.read(value, base)
