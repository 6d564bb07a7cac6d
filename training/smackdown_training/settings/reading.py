"""From files and overrides to one validated `Settings`, of the class that its `algorithm` has."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from smackdown_env.errors import SmackdownError
from smackdown_env.storage import upgraded
from smackdown_training.settings.algorithms import (
    algorithm_name,
    check_some_learner_has,
    settings_class,
)
from smackdown_training.settings.base import Settings, validated
from smackdown_training.settings.games import is_whole, spelt_out, with_defaults
from smackdown_training.settings.text import MAX_BYTES, read_file, read_overrides
from smackdown_training.settings.tuned import tuned_defaults

Defaults = Callable[[Settings, Collection[str]], dict[str, Any]]
"""From the settings that were given, and their names, to the defaults that suit them."""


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
        check_some_learner_has(key, kind)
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
