"""From files and overrides to one validated `Settings`, of the class that its `algorithm` has."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.storage import upgraded
from smackdown_training.settings.algorithms import (
    algorithm_name,
    check_some_learner_has,
    settings_class,
)
from smackdown_training.settings.base import FIRST_HELD_OUT, Settings, validated
from smackdown_training.settings.games import CONFIG, resolve, written_in
from smackdown_training.settings.text import read_content, read_file, read_overrides
from smackdown_training.settings.tuned import tuned_defaults

Defaults = Callable[[Settings, Collection[str]], dict[str, Any]]
"""From the settings that were given, and their names, to the defaults that suit them."""

# A config with these lists every other setting too, used or not, as a run's own does.
_OF_A_WHOLE_CONFIG = {"format_version", "algorithm", "stake", "on_tie", "pool_every", "eval_deals"}


class TableSizeError(SmackdownError):
    """The learner cannot play at this many players."""


def load_settings(config: Path | None, overrides: Iterable[str] = ()) -> Settings:
    return make_settings(read_config(config), read_overrides(overrides))


def read_config(path: Path | None) -> dict[str, Any]:
    return written_in(path, read_file(path)) if path else {}


def make_settings(*layers: Mapping[str, Any], defaults: Defaults = tuned_defaults) -> Settings:
    """The learner's defaults, changed by each layer in turn. A setting that it does not use gets
    a warning."""
    data: dict[str, Any] = {}
    for layer in layers:
        data |= _held_out_when_stored(layer) | upgraded("config", dict(layer))
    algorithm = data["algorithm"] = algorithm_name(data.get("algorithm", "ppo"))
    kind = settings_class(algorithm)
    for key in data.keys() - kind.model_fields.keys():
        check_some_learner_has(key, kind)
    own = {key: value for key, value in data.items() if key in kind.model_fields}
    given = own | resolve(*layers).as_layer()
    settings: Settings = validated(kind, given)
    if not any(_is_whole(layer, algorithm) for layer in layers):
        settings = validated(kind, defaults(settings, given) | given)
    if settings.two_players_only and settings.task.num_players != 2:
        raise TableSizeError(
            f"{algorithm} is for 2 players, not {settings.task.num_players}: try mmd"
        )

    unused = (data.keys() - own.keys()) | settings.unused()
    for layer in layers:
        if not _is_whole(layer, algorithm):
            for key in sorted(layer.keys() & unused):
                warnings.warn(f"{algorithm} does not use the setting {key} here", stacklevel=2)
    return settings


def _held_out_when_stored(layer: Mapping[str, Any]) -> dict[str, str]:
    """The config of a run on a list names its held-out list, unless it is older than the choice."""
    is_older = layer.keys() >= _OF_A_WHOLE_CONFIG and "held_out" not in layer
    return {"held_out": FIRST_HELD_OUT} if is_older and not resolve(layer).task.game else {}


def _is_whole(layer: Mapping[str, Any], algorithm: str) -> bool:
    return layer.keys() >= _OF_A_WHOLE_CONFIG and layer["algorithm"] == algorithm


def check_it_reads_back(settings: Settings) -> None:
    """A run is resumed from its config, so none may start unless that gives the same settings."""
    problem = f"this run could not be resumed from its {CONFIG}"
    try:
        read = make_settings(read_content(settings.to_yaml().encode(), "it"))
    except SmackdownError as error:
        raise SmackdownError(f"{problem}: {error}") from None
    before, after = (it.model_dump(mode="json") for it in (settings, read))
    for name in (name for name in before if before[name] != after[name]):
        raise SmackdownError(
            f"{problem}: {name} = {shown(before[name])} would come back as {shown(after[name])}"
        )
