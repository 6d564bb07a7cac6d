"""From a sweep file to its trials."""

import hashlib
import itertools
import json
import math
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from smackdown_agents.specs import stored_path
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.rules import PRESETS, Rules, is_list_name, is_preset
from smackdown_env.solver import information_states
from smackdown_env.storage import upgraded
from smackdown_training.learners.rollouts.opponents import fixed_specs
from smackdown_training.settings.algorithms import BUILT_IN, algorithm_name
from smackdown_training.settings.base import FIRST_HELD_OUT, Settings
from smackdown_training.settings.games import (
    OF_A_GAME,
    names_a_game,
    resolve,
    spelt_out_in,
    written_in,
)
from smackdown_training.settings.reading import Defaults, TableSizeError, make_settings
from smackdown_training.settings.text import lower_keys, read_file
from smackdown_training.settings.tuned import tuned_defaults

MAX_TRIALS = 10_000
GAME, VARIANT = "game", "variant"
_SECTIONS = ("settings", "games", "variants", "grid", "seeds", "baselines", "final", "plot_against")
_LIKE_A_GAME = re.compile(
    r"^(train|large|validation|test)-\d+$|\.(ya?ml|safetensors)$|[a-z]/", re.IGNORECASE
)
_WHAT_IT_HAS = f"a sweep has {', '.join(_SECTIONS[:-1])} and {_SECTIONS[-1]}"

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
        if key not in (*_SECTIONS, "format_version"):
            raise SmackdownError(
                f"{path}: unknown section {shown(key)}{suggestion(key, _SECTIONS)}: {_WHAT_IT_HAS}"
            )
    base, grid = (_settings_in(data.get(name), name, path) for name in ("settings", "grid"))
    games = _games(data.get("games"), base, path)
    variants = _named(
        data.get("variants"), "variants", path, "algorithm", lambda it: it.lower() in BUILT_IN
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
    labels: set[tuple[str, int]] = set()
    for game, variant, *values in itertools.product(games, variants, *axes.values()):
        names = {key: name for key, name in ((GAME, game), (VARIANT, variant)) if name}
        point = dict(zip(axes, values, strict=True))
        sections = base, games[game], variants[variant], point
        try:
            settings = make_settings(_merged(sections, path), defaults=defaults)
        except TableSizeError as error:
            warnings.warn(
                f"some trials are left out, as {str(error).partition(':')[0]}", stacklevel=1
            )
            continue
        meant = _merged([base, variants[variant], point, games[game]], path)  # if it came last
        for key in sorted(spelt_out_in(written_in(path, games[game]))):
            _check_no_clash(path, f"the game {shown(game)}", key, meant[key], settings)
        if meant_algorithm := variants[variant].get("algorithm"):
            who = f"the variant {shown(variant)}"
            _check_no_clash(path, who, "algorithm", algorithm_name(meant_algorithm), settings)
        trial = _trial(settings, names, dict(zip(grid, values, strict=False)), files)
        # A row of the results is known by its label, so one label may have only one trial a seed.
        if trial.name in trials or (trial.label, settings.seed) in labels:
            other = trials.get(trial.name, trial).label
            same = "" if other == trial.label else f": {other} has the same settings"
            raise SmackdownError(f"{path} asks twice for {trial.label}, seed {settings.seed}{same}")
        trials[trial.name] = trial
        labels.add((trial.label, settings.seed))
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
        return sum(map(information_states, settings.task.games))
    if name == "games":
        return len(settings.task.games)
    values = settings.model_dump() | {"num_players": settings.task.num_players}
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
        if known(name) and str(own.setdefault(implied, name)).lower() != name.lower():
            raise SmackdownError(f"{path}: {shown(name)} has {implied}: {own[implied]}: rename it")
    return entries or {"": {}}


def _games(section: Any, base: dict[str, Any], path: Path) -> dict[str, dict[str, Any]]:
    """A name that is no game is only a label, for the rules that stand beside it."""
    games = _named(section, "games", path, "rules", _is_ours)
    for name, own in games.items() if section else ():
        if "rules" in own:
            continue
        if names_a_game(name, path):
            own["rules"] = name
        elif not own.keys() & OF_A_GAME or _looks_like_a_game(name, base):
            raise SmackdownError(
                f"{path}: {shown(name)} is no preset, list, file or run folder"
                f"{suggestion(name, PRESETS)}: if it is only a label, give `rules` beside it"
            )
    return games


def _looks_like_a_game(label: str, base: dict[str, Any]) -> bool:
    """Such as a missing file; or `bluff, 3 players`, where no line says that it is not classic."""
    others = [] if "rules" in base else PRESETS.keys() - {"classic"}
    words = re.findall("[a-z]+", label.lower())
    return bool(
        _LIKE_A_GAME.search(label) or any(get_close_matches(it, others, 1, 0.8) for it in words)
    )


def _is_ours(name: str) -> bool:
    return is_preset(name.lower()) or is_list_name(name)


def _merged(sections: Sequence[dict[str, Any]], path: Path) -> dict[str, Any]:
    """The settings of one trial."""
    game = resolve(*(written_in(path, it) for it in sections), for_any_game=True)
    return {key: it for section in sections for key, it in section.items()} | game.as_layer()


def _check_no_clash(path: Path, who: str, key: str, meant: Any, settings: Settings) -> None:
    """Results go under a game's or a variant's name, so nothing may change what that stands for."""
    if meant != (actual := getattr(settings, key)):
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
    # Stored trials on lists were graded on `test`, and their names do not say so.
    defaults["held_out"] = settings.held_out if settings.task.game else FIRST_HELD_OUT
    named = {"format_version": 1} | {
        key: values[key] for key in _ALWAYS_IN_A_NAME.split() if key in values
    }
    named |= {
        key: it for key, it in sorted(values.items()) if key not in named and it != defaults[key]
    }
    digest = hashlib.sha256(json.dumps(named | {"seed": None}).encode())
    for content in files.values():
        digest.update(content)
    if str(varied.get("rules")).lower() != settings.rules:  # files are known by their own names
        values.pop("rules")
    point = names | {key: _as_text(values.get(key, typed)) for key, typed in varied.items()}
    return Trial(f"{digest.hexdigest()[:10]}-seed{settings.seed}", point, settings, files)


def _as_text(value: object) -> str:
    if isinstance(value, dict) and all(isinstance(it, float) for it in value.values()):
        return " + ".join(k if weight == 1 else f"{weight:g} {k}" for k, weight in value.items())
    return str(value)
