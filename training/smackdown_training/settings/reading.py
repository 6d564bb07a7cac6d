"""From files and overrides to one validated `Settings`, of the class that its `algorithm` has."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from smackdown_agents.imports import imported, is_import, require_extra
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_env.game.rules import RULE_FIELDS, Rules
from smackdown_env.storage import upgraded
from smackdown_training.settings.base import Settings
from smackdown_training.settings.text import read_file, read_overrides
from smackdown_training.settings.tuned import EDITION, tuned_defaults

_OF_A_PRESET = ("penalty", "max_rounds", "wager", "deck")
# A run's own config.yaml has these, and lists every other setting too, used or not.
_OF_A_WHOLE_CONFIG = {"format_version", "algorithm", "stake", "on_tie", "pool_every", "eval_deals"}

_SB3 = ("ppo", "a2c", "dqn")
BUILT_IN = dict.fromkeys(_SB3, "smackdown_training.learners.sb3.learner:SB3Learner") | {
    "mmd": "smackdown_training.learners.mmd:MMD",
    "nfsp": "smackdown_training.learners.nfsp:NFSP",
    "psro": "smackdown_training.learners.psro:PSRO",
}


class TableSizeError(SmackdownError):
    """The learner cannot play at this many players."""


def load_settings(config: Path | None, overrides: Iterable[str] = ()) -> Settings:
    return make_settings(read_file(config) if config else {}, read_overrides(overrides))


def make_settings(*layers: Mapping[str, Any], edition: int = EDITION) -> Settings:
    """The learner's defaults, changed by each layer in turn. A setting that it does not use gets
    a warning."""
    data: dict[str, Any] = {}
    for layer in layers:
        if "rules" in layer:  # a later preset replaces what an earlier layer spelt out
            data = {key: v for key, v in data.items() if key not in _OF_A_PRESET}
        data |= upgraded("config", dict(layer))
    algorithm = data["algorithm"] = algorithm_name(data.get("algorithm", "ppo"))
    kind = settings_class(algorithm)
    for key in data.keys() - kind.model_fields.keys():
        _check_some_learner_has(key, kind)
    if isinstance(data.get("rules"), dict):
        raise SmackdownError(
            f"rules must be a preset's name: put {', '.join(RULE_FIELDS)} beside it, not under it"
        )
    preset = Rules.preset(data.get("rules", "classic"))
    own = {key: value for key, value in data.items() if key in kind.model_fields}
    given = {name: getattr(preset, name) for name in RULE_FIELDS} | own
    settings = _validated(kind, given)
    if not any(_is_whole(layer, algorithm) for layer in layers):
        settings = _validated(kind, tuned_defaults(settings, given, edition) | given)
    if settings.two_players_only and settings.game.num_players != 2:
        raise TableSizeError(
            f"{algorithm} is for 2 players, not {settings.game.num_players}: try mmd"
        )

    unused = (data.keys() - own.keys()) | settings.unused()
    for layer in layers:
        if not _is_whole(layer, algorithm):
            for key in sorted(layer.keys() & unused):
                warnings.warn(f"{algorithm} does not use the setting {key} here", stacklevel=2)
    return settings


def _is_whole(layer: Mapping[str, Any], algorithm: str) -> bool:
    return layer.keys() >= _OF_A_WHOLE_CONFIG and layer["algorithm"] == algorithm


def _validated(kind: type[Settings], values: Mapping[str, Any]) -> Settings:
    try:
        return kind(**values)
    except ValidationError as error:
        raise _one_line(error) from None


def _check_some_learner_has(key: str, kind: type[Settings]) -> None:
    if not any(key in settings_class(name).model_fields for name in BUILT_IN):
        close = suggestion(key.rpartition(".")[2], kind.model_fields)
        known = "" if close else f": the settings are {', '.join(kind.model_fields)}"
        raise SmackdownError(f"unknown setting {shown(key)}{close}{known}")


def _one_line(error: ValidationError) -> SmackdownError:
    first = error.errors()[0]
    problem = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if not first["loc"] or first["loc"] == ("deck",):
        return SmackdownError(problem)
    name = ".".join(map(str, first["loc"]))
    given = "" if first["type"] == "missing" else f" = {shown(first['input'])}"
    return SmackdownError(f"setting {name}{given}: {problem}")


def algorithm_name(typed: object) -> str:
    name = str(typed).strip()
    if name.lower() in BUILT_IN:
        return name.lower()
    if not isinstance(typed, str) or not is_import(name):
        raise SmackdownError(
            f"unknown algorithm {shown(typed)}{suggestion(name, BUILT_IN)}: "
            f"use {', '.join(BUILT_IN)} or <module>:<Class>"
        )
    return name


def require_learner(algorithm: str) -> None:
    if algorithm in _SB3:
        require_extra("train", f"algorithm={algorithm}, unlike algorithm=mmd,")


def learner_class(algorithm: str) -> Any:
    require_learner(algorithm)
    found = imported(BUILT_IN.get(algorithm, algorithm), "algorithm")
    own = getattr(found, "Settings", None)
    if not (isinstance(found, type) and isinstance(own, type) and issubclass(own, Settings)):
        raise SmackdownError(
            f"{algorithm} must be a subclass of smackdown_training.Learner, "
            "and its Settings of smackdown_training.Settings"
        )
    return found


def settings_class(algorithm: str) -> Any:
    if algorithm in _SB3:  # their settings can be read without torch
        return imported("smackdown_training.learners.sb3.settings:SB3Settings", "settings")
    return learner_class(algorithm).Settings
