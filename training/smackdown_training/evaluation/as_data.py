"""Any report as plain data, and as JSON."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.lists import GameList
from smackdown_env.game.rules import Rules
from smackdown_env.intervals import Bounds, Worth
from smackdown_env.storage import VERSIONS


def to_json(report: object) -> str:
    data = {"format_version": VERSIONS["report"], **as_plain(report)}
    return json.dumps(data, indent=2, allow_nan=False) + "\n"


def as_plain(value: Any) -> Any:
    if isinstance(value, Rules | GameList):
        return value.to_data()
    if dataclasses.is_dataclass(value):
        return {it.name: as_plain(getattr(value, it.name)) for it in dataclasses.fields(value)}
    if isinstance(value, Bounds):
        return {**value._asdict(), "exact": value.exact}
    if isinstance(value, Worth):
        return {"value": float(value), **vars(value), "exact": value.exact}
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), np.array(None), value).tolist()
    if isinstance(value, Mapping):
        return {as_plain(key): as_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(item) for item in value]
    return value.name if isinstance(value, AnyCombination) else value
