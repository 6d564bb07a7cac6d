"""The types of settings. Each takes a value as Python gives it, or as text that someone typed."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from smackdown_agents.imports import is_import
from smackdown_training.settings.numbers import read_real, read_whole

SELF, PAST = "self", "past"


def _whole(value: Any) -> Any:
    return read_whole(value) if isinstance(value, str) else value


def _real(value: Any) -> Any:
    return read_real(value) if isinstance(value, str) else value


def _word(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _nothing(value: Any) -> Any:
    return None if _word(value) in ("null", "none", "~", "") else value


def _layers(value: Any) -> Any:
    if isinstance(value, str) and "," in value:
        raise ValueError("must be a list in brackets, such as [64, 64]")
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


def _importable(spec: str) -> str:
    if not is_import(spec):
        raise ValueError("must be <module>:<callable>")
    return spec


Optional = BeforeValidator(_nothing)
Whole = Annotated[int, BeforeValidator(_whole)]
Real = Annotated[float, BeforeValidator(_real)]
Word = BeforeValidator(_word)
Import = Annotated[str, AfterValidator(_importable)]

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
    Field(min_length=1, max_length=8),
    BeforeValidator(_layers),
]
Opponents = Annotated[
    dict[str, Annotated[Real, Field(gt=0)]],
    Field(min_length=1, max_length=64),
    BeforeValidator(_weighted),
    AfterValidator(_summable),
]
