"""From a sweep file to its trials."""

import hashlib
import itertools
import json
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from smackdown_agents.specs import stored_path
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_env.game import RULE_FIELDS, STANDARD_DECK, Rules, each_game, is_list_name, is_preset
from smackdown_env.solver import information_states
from smackdown_env.storage import upgraded
from smackdown_training.learners.rollouts.opponents import fixed_specs
from smackdown_training.settings.algorithms import BUILT_IN
from smackdown_training.settings.base import Settings
from smackdown_training.settings.reading import Defaults, TableSizeError, make_settings
from smackdown_training.settings.text import lower_keys, read_file
from smackdown_training.settings.tuned import tuned_defaults

MAX_TRIALS = 10_000
GAME, VARIANT = "game", "variant"
_SECTIONS = ("settings", "games", "variants", "grid", "seeds", "plot_against", "format_version")
_OF_A_GAME = ("rules", *RULE_FIELDS)
_WHAT_IT_HAS = "a sweep has settings, games, variants, grid, seeds and plot_against"

# A trial's name covers these settings, in this order, and any other only if it is not at its
# default. So a new setting renames no trial. Never change this list.
_ALWAYS_IN_A_NAME = (
    "rules num_players stake penalty max_rounds on_tie algorithm opponents pool_size pool_every "
    "seed steps tables rollout_steps batch_size epochs hidden learning_rate final_learning_rate "
    "entropy final_entropy gae_lambda clip_range exploration final_exploration replay_size threads "
    "reports checkpoint_every eval_deals"
)


@dataclass(frozen=True)
class Trial:
    """One run, with all that a worker needs for it."""

    name: str
    """A digest of all that shapes the run, by which a finished trial is known again."""
    point: dict[str, str]
    """Its game, its variant, and its value of each setting in the grid."""
    settings: Settings
    files: dict[str, bytes]
    """The content of each opponent that is a file here, by its spec."""

    @property
    def label(self) -> str:
        return label_of(self.point)


def label_of(point: dict[str, str]) -> str:
    parts = (text if key in (GAME, VARIANT) else f"{key}={text}" for key, text in point.items())
    return ", ".join(parts) or "the settings"


def read_sweep(path: Path, defaults: Defaults = tuned_defaults) -> list[Trial]:
    data = read_file(path)
    if not data:
        raise SmackdownError(f"{path} is empty: {_WHAT_IT_HAS}")
    data = upgraded("sweep", data)
    for key in data:
        if key not in _SECTIONS:
            raise SmackdownError(
                f"{path}: unknown section {shown(key)}{suggestion(key, _SECTIONS)}: {_WHAT_IT_HAS}"
            )
    base, grid = (_settings_in(data.get(name), name, path) for name in ("settings", "grid"))
    games = _named(
        data.get("games"), "games", path, "rules", lambda it: is_preset(it) or is_list_name(it)
    )
    variants = _named(
        data.get("variants"), "variants", path, "algorithm", lambda it: it in BUILT_IN
    )
    axes = grid | {"seed": data.get("seeds", ["0", "1", "2"])}
    for key, values in axes.items():
        if not isinstance(values, list) or not values:
            raise SmackdownError(f"{path}: {key} needs a list of values, not {shown(values)}")
    count = len(games) * len(variants) * math.prod(map(len, axes.values()))
    if count > MAX_TRIALS:
        raise SmackdownError(f"{path} asks for {count:,} trials, over the limit of {MAX_TRIALS:,}")

    files: dict[str, bytes] = {}
    trials: dict[str, Trial] = {}
    for game, variant, *values in itertools.product(games, variants, *axes.values()):
        names = {key: name for key, name in ((GAME, game), (VARIANT, variant)) if name}
        point = dict(zip(axes, values, strict=True))
        chosen = base | games[game] | variants[variant] | point
        try:
            settings = make_settings(chosen, defaults=defaults)
        except TableSizeError as error:
            warnings.warn(
                f"some trials are left out, as {str(error).partition(':')[0]}", stacklevel=1
            )
            continue
        _check_no_clash(path, chosen, f"the game {shown(game)}", games[game], _OF_A_GAME)
        _check_no_clash(
            path, chosen, f"the variant {shown(variant)}", variants[variant], ["algorithm"]
        )
        trial = _trial(settings, names, dict(zip(grid, values, strict=False)), files)
        if trials.setdefault(trial.name, trial) is not trial:
            raise SmackdownError(f"{path} asks twice for {trial.label}, seed {settings.seed}")
    if not trials:
        raise SmackdownError(f"{path} has no trial that can be run")
    return list(trials.values())


def read_plot_against(path: Path, trials: Sequence[Trial]) -> str | None:
    """The number that the results are to be plotted against, which every trial must have."""
    if (along := read_file(path).get("plot_against")) is None:
        return None
    for trial in trials:
        number_of(trial.settings, along := str(along).lower())
    return str(along)


def number_of(settings: Settings, name: str) -> float:
    if name == "information_states":
        return sum(map(information_states, each_game(settings.game)))
    if name == "games":
        return len(each_game(settings.game))
    values = settings.model_dump() | {"num_players": settings.game.num_players}
    if type(values.get(name)) not in (int, float):
        raise SmackdownError(
            f"plot_against needs information_states, games, or a setting that is a number in every "
            f"trial, not {shown(name)}{suggestion(name, [*values, 'information_states'])}"
        )
    return float(values[name])


def _mapping(section: Any, name: str, path: Path) -> dict[str, Any]:
    if not isinstance(section or {}, dict):
        raise SmackdownError(f"{path}: {name} must hold `key: value` lines, not {shown(section)}")
    return dict(section or {})


def _settings_in(section: Any, name: str, path: Path) -> dict[str, Any]:
    settings = lower_keys(_mapping(section, name, path).items(), str(path))
    if "seed" in settings:
        raise SmackdownError(f"{path}: list the seeds under `seeds`, such as seeds: [0, 1, 2]")
    return settings


def _named(
    section: Any, title: str, path: Path, implied: str, known: Callable[[str], bool]
) -> dict[str, dict[str, Any]]:
    """The settings under each name. A `known` name is also the value of the setting `implied`."""
    entries = {}
    for name, entry in _mapping(section, title, path).items():
        own = entries[name] = _settings_in(entry, shown(name), path)
        if known(name.lower()) and str(own.setdefault(implied, name)).lower() != name.lower():
            raise SmackdownError(f"{path}: {shown(name)} has {implied}: {own[implied]}: rename it")
    return entries or {"": {}}


def _check_no_clash(
    path: Path, chosen: dict[str, Any], who: str, own: dict[str, Any], defining: Sequence[str]
) -> None:
    """Results go under a game's or a variant's name, so nothing may change what that stands for."""
    for key in own.keys() & set(defining):
        if own[key] == chosen[key]:
            continue
        meant, actual = (
            getattr(make_settings(chosen | {key: it[key]}), key) for it in (own, chosen)
        )
        if meant != actual:
            raise SmackdownError(
                f"{path}: {who} means {key}: {meant}, which clashes with {key}: {actual} elsewhere"
            )


def _trial(
    settings: Settings, names: dict[str, str], varied: dict[str, Any], read: dict[str, bytes]
) -> Trial:
    files = {}
    for spec in fixed_specs(settings):
        if path := stored_path(spec):
            files[spec] = read[spec] = read.get(spec) or path.read_bytes()
    values = settings.model_dump(mode="json")
    defaults = {name: field.default for name, field in type(settings).model_fields.items()}
    defaults |= Rules().to_data() | {"deck": str(STANDARD_DECK)}
    named = {"format_version": 1} | {
        key: values[key] for key in _ALWAYS_IN_A_NAME.split() if key in values
    }
    named |= {
        key: it for key, it in sorted(values.items()) if key not in named and it != defaults[key]
    }
    digest = hashlib.sha256(json.dumps(named | {"seed": None}).encode())
    for content in files.values():
        digest.update(content)
    point = names | {key: _as_text(values.get(key, typed)) for key, typed in varied.items()}
    return Trial(f"{digest.hexdigest()[:10]}-seed{settings.seed}", point, settings, files)


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return " + ".join(k if weight == 1 else f"{weight:g} {k}" for k, weight in value.items())
    return str(value)
