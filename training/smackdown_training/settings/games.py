"""Which game some layers of settings mean: a preset, a list or a file, and the house rules."""

import difflib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from smackdown_agents.files import read_agent
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_env.game import (
    RULE_FIELDS,
    Deck,
    GameList,
    Games,
    Rules,
    is_list_name,
    is_preset,
    nearest_preset,
    resolve_games,
    resolve_rules,
)
from smackdown_env.storage import upgraded
from smackdown_training.settings.algorithms import BUILT_IN, algorithm_name, check_some_learner_has
from smackdown_training.settings.base import (
    LISTED,
    GameSettings,
    NetworkSettings,
    Settings,
    read_deck,
    validated,
)
from smackdown_training.settings.text import lower_keys, read_file

CONFIG = "config.yaml"  # its name in a run folder
_OF_A_GAME = ("rules", *RULE_FIELDS)
_OF_A_PRESET = ("penalty", "max_rounds", "wager", "deck")
_OF_A_SWEEP = {"settings", "games", "variants", "grid", "seeds"}
# A run's own config.yaml has these, and lists every other setting too, used or not.
_OF_A_WHOLE_CONFIG = {"format_version", "algorithm", "stake", "on_tie", "pool_every", "eval_deals"}

Layer = Mapping[str, Any]


def read_rules(given: Any) -> Games:
    """The game, or the list of games, of a config file or a run folder. No code is run.

    A name, a `Rules` or a list of games is taken too. Our names come before files.
    """
    if isinstance(given, Rules | GameList):
        return given
    return _game_of(spelt_out([{"rules": given}]))


def is_whole(layer: Layer) -> bool:
    return layer.keys() >= _OF_A_WHOLE_CONFIG


def spelt_out(layers: Iterable[Layer], reading: Sequence[Path] = ()) -> dict[str, Any]:
    """`rules`, as a name or a list, and the house rules that any layer gives."""
    found: dict[str, Any] = {}
    written_by_us = False
    for layer in layers:
        own = {key: layer[key] for key in _OF_A_GAME if key in layer}
        if "rules" in own:
            named = _named(own.pop("rules"), reading)
            found = _kept(found, named["rules"], named | own, written_by_us) | named
        if isinstance(own.get("deck"), dict):
            own["deck"] = _whole_deck(own["deck"], found)
        found, written_by_us = found | own, is_whole(layer)
    return found


def with_defaults(game: Layer) -> dict[str, Any]:
    """With the preset's value of each house rule that is not spelt out."""
    base = resolve_games(game.get("rules", "classic"), **_table_size(game))
    each = {it: getattr(base, it) if isinstance(base, Rules) else LISTED for it in RULE_FIELDS}
    return each | dict(game)


def _table_size(game: Layer) -> dict[str, int]:
    """Games for several sizes of table make a list only once they are given one."""
    return {"num_players": 2} if isinstance(game.get("rules"), list) else {}


def _game_of(game: Layer) -> Games:
    return validated(GameSettings, with_defaults(game)).game


def _named(rules: Any, reading: Sequence[Path]) -> dict[str, Any]:
    """What a value of `rules` stands for."""
    if isinstance(rules, Rules):
        return {"rules": nearest_preset(rules)[0]} | {it: getattr(rules, it) for it in RULE_FIELDS}
    if isinstance(rules, GameList) and rules.name:
        return {"rules": rules.name} | rules.changes
    if isinstance(rules, Mapping):
        raise SmackdownError(
            f"rules must be a preset's name: put {', '.join(RULE_FIELDS)} beside it, not under it"
        )
    if isinstance(rules, Sequence) and not isinstance(rules, str):
        return {"rules": [_entry(it, reading) for it in rules]}
    if not isinstance(rules, str | os.PathLike):
        raise SmackdownError(f"rules must be a name, a file or a list, not {shown(rules)}")
    name, path = str(rules).strip().lower(), os.path.expanduser(rules)  # noqa: PTH111
    if isinstance(rules, str) and (is_preset(name) or is_list_name(name)):
        return {"rules": name}
    if not os.path.exists(path):  # noqa: PTH110 (Path's raises on an overlong name)
        if Path(path).suffix or os.sep in path:
            raise SmackdownError(f"there is no file {shown(path)} to give the rules")
        return {"rules": str(rules)}  # which is refused where it is read
    return _in_file(Path(path), reading)


def _entry(given: Any, reading: Sequence[Path]) -> Any:
    """One game of a list, as a config can hold it: by its name, or else field by field."""
    layer = lower_keys(given.items(), "a game") if isinstance(given, dict) else {"rules": given}
    for key in layer.keys() - _OF_A_GAME:
        raise SmackdownError(f"a game of a list has no {shown(key)}{suggestion(key, _OF_A_GAME)}")
    rules = (
        given if isinstance(given, Rules) else resolve_rules(_game_of(spelt_out([layer], reading)))
    )
    name = nearest_preset(rules)[0]
    return name if rules == Rules.preset(name) else rules.to_data()


def _in_file(path: Path, reading: Sequence[Path]) -> dict[str, Any]:
    if path.is_dir() and not (path := path / CONFIG).exists():
        raise SmackdownError(f"{path.parent} is not a run folder: it has no {CONFIG}")
    if path.resolve() in reading:
        raise SmackdownError(f"{path} takes its rules from itself")
    if path.suffix == ".safetensors":
        return _named(read_agent(path).rules, reading)
    config = upgraded("config", given := read_file(path), str(path))
    if not given or given.keys() & _OF_A_SWEEP:
        raise SmackdownError(
            f"{path} is not the config of one run, with lines such as `rules: tiny`"
        )
    algorithm = algorithm_name(given.get("algorithm", "ppo"))
    for key in sorted(given.keys() - NetworkSettings.model_fields.keys()):
        if key in ("ranks", "suits", "hand_size", "combinations"):
            raise SmackdownError(f"{path}: unknown setting {shown(key)} (it goes under deck)")
        if algorithm in BUILT_IN:  # to learn another's settings, we would have to run its code
            check_some_learner_has(key, Settings)
        elif not is_whole(given) and difflib.get_close_matches(key, _OF_A_GAME, cutoff=0.75):
            raise SmackdownError(f"{path}: unknown {shown(key)}{suggestion(key, _OF_A_GAME)}")
    return {"rules": "classic"} | spelt_out([config], [*reading, path.resolve()])


def _kept(earlier: Layer, name: Any, later: Layer, written_by_us: bool) -> dict[str, Any]:
    """What an earlier layer has spelt out stays, when a later one names the rules. If that was a
    change to other rules, and these say otherwise, we cannot tell which the user wants."""
    kept = {key: value for key, value in earlier.items() if value != LISTED}
    if earlier.get("rules", name) == name:
        return kept
    spelt = validated(GameSettings, with_defaults(earlier))
    old, new = (with_defaults({"rules": it}) for it in (earlier["rules"], name))
    for key in _OF_A_PRESET:
        if key not in kept or key in later:
            continue
        if written_by_us and getattr(spelt, key) == old[key]:  # a run's config lists them all
            del kept[key]
        elif getattr(spelt, key) != new[key]:
            raise SmackdownError(
                f"the config has rules: {earlier['rules']} with {key}: {getattr(spelt, key)}, "
                f"which rules={name} would change: give {key} beside it, or edit the config"
            )
    return kept


def _whole_deck(part: dict[str, Any], game: Layer) -> Deck:
    """The fields that a deck leaves out are those of the deck that it changes."""
    base = with_defaults(game)["deck"]
    if base == LISTED and len(part) < 4:
        raise SmackdownError("each game of a list has its own deck, so give the whole of a new one")
    return read_deck(part, None if base == LISTED else read_deck(base))
