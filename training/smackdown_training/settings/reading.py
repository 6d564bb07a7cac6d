"""From files and overrides to one validated `Settings`, of the class that its `algorithm` has."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from smackdown_agents.imports import imported, is_import, require_extra
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_env.storage import upgraded
from smackdown_training.settings.base import Settings, validated
from smackdown_training.settings.games import is_whole, spelt_out, with_defaults
from smackdown_training.settings.text import MAX_BYTES, read_file, read_overrides
from smackdown_training.settings.tuned import tuned_defaults

Defaults = Callable[[Settings, Collection[str]], dict[str, Any]]
"""From the settings that were given, and their names, to the defaults that suit them."""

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


def make_settings(*layers: Mapping[str, Any], defaults: Defaults = tuned_defaults) -> Settings:
    """The learner's defaults, changed by each layer in turn. A setting that it does not use gets
    a warning."""
    data: dict[str, Any] = {}
    for layer in layers:
        data |= upgraded("config", dict(layer))
    algorithm = data["algorithm"] = algorithm_name(data.get("algorithm", "ppo"))
    kind = settings_class(algorithm)
    for key in data.keys() - kind.model_fields.keys():
        _check_some_learner_has(key, kind)
    own = {key: value for key, value in data.items() if key in kind.model_fields}
    given = own | with_defaults(spelt_out(layers))
    settings: Settings = validated(kind, given)
    if not any(_is_whole(layer, algorithm) for layer in layers):
        settings = validated(kind, defaults(settings, given) | given)
    if isinstance(settings.rules, list) and len(settings.to_yaml()) > MAX_BYTES:
        raise SmackdownError(f"a config of {MAX_BYTES // 1024} KB cannot list so many games")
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
    return is_whole(layer) and layer["algorithm"] == algorithm


def _check_some_learner_has(key: str, kind: type[Settings]) -> None:
    if not any(key in settings_class(name).model_fields for name in BUILT_IN):
        close = suggestion(key.rpartition(".")[2], kind.model_fields)
        known = "" if close else f": the settings are {', '.join(kind.model_fields)}"
        raise SmackdownError(f"unknown setting {shown(key)}{close}{known}")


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
