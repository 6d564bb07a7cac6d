"""From what a user gave to the rules in play. Configs, sweeps, commands and Python all ask here.

A user gives *layers*, such as a config and then the command line. Each may name a game, as
`rules`, and may spell out house rules. They are taken in this order:

1. A file that `rules` names stands for its own lines, as a layer just before the one that names it.
2. The last preset or list to be named is the game to start from. With none, that is `classic`.
3. Each house rule changes that game, and a later layer's value replaces an earlier one's.

Where that order would lose something that the user spelt out, we refuse.
"""

import difflib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from smackdown_agents.files import read_agent
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_env.game.lists import GameList
from smackdown_env.game.naming import changes_to_a_preset, nearest_preset
from smackdown_env.game.rules import RULE_FIELDS, Rules, is_list_name, is_preset
from smackdown_env.game.task import Task
from smackdown_env.storage import upgraded
from smackdown_training.settings.algorithms import BUILT_IN, algorithm_name, check_some_learner_has
from smackdown_training.settings.base import (
    LISTED,
    GameSettings,
    NetworkSettings,
    Settings,
    validated,
)
from smackdown_training.settings.fields import read_deck
from smackdown_training.settings.text import lower_keys, read_file

CONFIG = "config.yaml"  # its name in a run folder
OF_A_GAME = ("rules", *RULE_FIELDS)
_OF_A_PRESET = ("penalty", "max_rounds", "wager", "deck")  # in which the presets differ
_OF_A_SWEEP = {"settings", "games", "variants", "grid", "seeds", "baselines", "final"}

Layer = Mapping[str, Any]


class WrittenIn(NamedTuple):
    """A value of `rules` that stands in a file, beside which the files that it names are sought."""

    file: Path
    rules: Any


class _Lines(NamedTuple):
    """A layer that names no file.

    Attributes:
        rules: the name of a preset or a list, the games of a list, or None.
        of_its_games: the house rules that each game of such a list spells out for itself.
    """

    rules: Any
    house_rules: Layer
    of_its_games: Sequence[Layer] = ()

    @property
    def whole(self) -> bool:
        """Whether it lists the house rules in full, as a `Rules` or a run's config does, and so
        describes a game rather than changes to one. Stored files may lack the wager or the deck."""
        return self.house_rules.keys() >= set(RULE_FIELDS) - {"wager", "deck"}


def read_rules(given: Any) -> Rules | GameList:
    """The game, or the list of games, of a config file or a run folder. No code is run.

    A name, a `Rules` or a list of games is taken too. Our names come before files.
    """
    return read_task(given).rules


def read_task(given: Any, house_rules: Mapping[str, Any] = {}) -> Task:
    if isinstance(given, Task | Rules | GameList):
        return Task.of(given, house_rules)
    return resolve({"rules": given, **house_rules}).task


def resolve(*layers: Layer, for_any_game: bool = False) -> GameSettings:
    """The game that the layers mean, with a value for every house rule.

    A house rule is taken to be for the game that it stands beside, unless it is `for_any_game`, as
    those of a sweep are.
    """
    lines = [it for layer in layers for it in _expanded(layer, [])]
    if any("rules" in it for it in layers):  # it may be a file that names no game
        lines.insert(0, _Lines(_last_named(lines).rules, {}))
    return _resolved(lines, for_any_game)


def spelt_out_in(layer: Layer) -> set[str]:
    """Which of `rules` and the house rules a layer gives, itself or through a file."""
    names = {name for lines in _expanded(layer, []) for name in lines.house_rules}
    return names | (layer.keys() & {"rules"})


def as_flags(house_rules: Layer) -> list[str]:
    """As a command takes them. The stake and `on_tie` change no figure, and have no flag."""
    words = []
    for name, value in house_rules.items():
        if name not in ("stake", "on_tie") and (name, value) != ("num_players", 2):
            flag = name.removeprefix("num_").replace("_", "-")
            words += [f"--{flag}", "null" if value is None else str(value).removesuffix(".0")]
    return words


def written_in(file: Path, layer: Layer) -> dict[str, Any]:
    return {key: WrittenIn(file, it) if key == "rules" else it for key, it in layer.items()}


def names_a_game(name: str, file: Path) -> bool:
    """Whether a word in `file` is a preset, a list, or another file or a run folder."""
    return is_preset(name.lower()) or is_list_name(name) or bool(_candidates(name, [file]))


def _last_named(layers: Sequence[_Lines]) -> _Lines:
    return next((it for it in reversed(layers) if it.rules is not None), _Lines("classic", {}))


def _resolved(layers: Sequence[_Lines], for_any_game: bool = False) -> GameSettings:
    start = _last_named(layers)
    its_own = _house_rules_of(start.rules)
    found, made_for, game = dict(its_own), {}, start.rules
    for layer in layers:
        game = layer.rules or game  # the one that this layer's house rules stand beside
        deck = (found if "deck" in made_for or for_any_game else _house_rules_of(game))["deck"]
        for name, value in _typed(layer.house_rules, deck).items():
            for_another = game != start.rules and name in _OF_A_PRESET
            if not (for_another and layer.whole and value == _house_rules_of(game)[name]):
                found[name] = its_own[name] if value == LISTED else value
                made_for[name] = game if for_another and not for_any_game else None
    for name, game in made_for.items():
        if game and found[name] != its_own[name]:
            raise SmackdownError(
                f"the config has rules: {_in_brief(game)} with {name}: {found[name]}, which "
                f"rules={_in_brief(start.rules)} would change: give {name} beside it, or edit the "
                "config"
            )
    for at, spelt in enumerate(start.of_its_games):
        for name, value in spelt.items():
            if found[name] not in (LISTED, value):
                raise SmackdownError(
                    f"game {at} of the list has {name}: {value}, which {name}: {found[name]} "
                    "would change, as that is for every game: give it in one of the two places"
                )
    named = any(it.rules is not None for it in layers)
    return validated(GameSettings, ({"rules": start.rules} if named else {}) | found)


def _house_rules_of(game: Any) -> dict[str, Any]:
    if isinstance(game, list) or is_list_name(game):
        return dict.fromkeys(RULE_FIELDS, LISTED)
    return {name: getattr(Rules.preset(game), name) for name in RULE_FIELDS}


def _typed(house_rules: Layer, deck: Any) -> dict[str, Any]:
    """As numbers and decks. A part of a deck changes `deck`, the one that the game has so far."""
    given = dict(house_rules)
    for name in (name for name, value in given.items() if value == ""):
        no_limit = " (null means no limit)" if name == "max_rounds" else ""
        raise SmackdownError(f"{name} is blank: give it a value{no_limit}, or leave it out")
    if isinstance(part := given.get("deck"), Mapping):
        if deck == LISTED and len(part) < 4:
            raise SmackdownError(
                "each game of a list has its own deck, so give the whole of a new one"
            )
        given["deck"] = read_deck(dict(part), None if deck == LISTED else deck)
    typed = validated(GameSettings, given)
    return {name: getattr(typed, name) for name in given}


def _in_brief(game: Any) -> str:
    return game if isinstance(game, str) else "[...]"


def _expanded(layer: Layer, files: list[Path]) -> list[_Lines]:
    """`files` are those that are being read, each named by the one before."""
    own = _Lines(None, {name: layer[name] for name in RULE_FIELDS if name in layer})
    if "rules" not in layer:
        return [own]
    return [*_named(layer["rules"], files), own]


def _named(rules: Any, files: list[Path]) -> list[_Lines]:
    """What a value of `rules` stands for."""
    if isinstance(rules, WrittenIn):
        return _named(rules.rules, [*files, rules.file])
    if isinstance(rules, Rules):
        return [_Lines(nearest_preset(rules)[0], {it: getattr(rules, it) for it in RULE_FIELDS})]
    if isinstance(rules, GameList):
        return [_Lines(rules.name or [_as_stored(it) for it in rules], rules.changes)]
    if isinstance(rules, Mapping):
        raise SmackdownError(
            f"rules must be a preset's name: put {', '.join(RULE_FIELDS)} beside it, not under it"
        )
    if isinstance(rules, Sequence) and not isinstance(rules, str):
        entries = [_entry(it, files) for it in rules]
        return [_Lines([_as_stored(game) for game, _ in entries], {}, [it for _, it in entries])]
    if not isinstance(rules, str | os.PathLike):
        raise SmackdownError(f"rules must be a name, a file or a list, not {shown(rules)}")
    if isinstance(rules, str) and (is_preset(name := rules.strip().lower()) or is_list_name(name)):
        return [_Lines(name, {})]
    return _in_either_folder(os.fspath(rules), files)


def _entry(given: Any, files: list[Path]) -> tuple[Rules, Layer]:
    """One game of a list, and the house rules that it spells out."""
    if isinstance(given, Rules):
        return given, changes_to_a_preset(given)
    layer = lower_keys(given.items(), "a game") if isinstance(given, dict) else {"rules": given}
    for key in layer.keys() - OF_A_GAME:
        raise SmackdownError(f"a game of a list has no {shown(key)}{suggestion(key, OF_A_GAME)}")
    if not (game := _resolved(layers := _expanded(layer, files)).task.game):
        raise SmackdownError(f"a list holds single games, and {shown(given)} is a list itself")
    spelt = (name for it in layers if not it.whole for name in it.house_rules)
    return game, {name: getattr(game, name) for name in spelt}


def _as_stored(rules: Rules) -> Any:
    """A game of a list, as a config holds it: by its name, or else field by field."""
    name = nearest_preset(rules)[0]
    return name if rules == Rules.preset(name) else rules.to_data()


def _candidates(name: str, files: list[Path]) -> list[Path]:
    """What a path may mean: one beside the file that names it, and one in the current folder."""
    name = os.path.expanduser(name)  # noqa: PTH111 (Path's raises on an unknown user)
    places = [folder / name for folder in (*(it.parent for it in files[-1:]), Path())]
    found = (it for it in places if name and os.path.exists(it))  # noqa: PTH110 (on a long name)
    return list({it.resolve(): it for it in found}.values())


def _in_either_folder(name: str, files: list[Path]) -> list[_Lines]:
    if not (paths := _candidates(name, files)):
        if Path(name).suffix or os.sep in name:
            raise SmackdownError(f"there is no file {shown(name)} to give the rules")
        Rules.preset(name)  # which refuses it, and suggests a preset
    paths = [it / CONFIG if it.is_dir() else it for it in paths]
    being_read = [it.resolve() for it in files]
    if not (others := [it for it in paths if it.resolve() not in being_read]):
        raise SmackdownError(f"{paths[0]} takes its rules from itself")
    found = [_in_file(it, files) for it in others]
    if len(found) > 1 and _resolved(found[0]).game != _resolved(found[1]).game:
        raise SmackdownError(
            f"{files[-1]} takes its rules from {name}, and {others[0]} and ./{others[1]} give "
            "different games: rename one, or write the whole path"
        )
    return found[0]


def _in_file(path: Path, files: list[Path]) -> list[_Lines]:
    if not path.exists():
        raise SmackdownError(f"{path.parent} is not a run folder: it has no {CONFIG}")
    if path.suffix == ".safetensors":
        return _named(cast(Task, read_agent(path).task).rules, files)
    upgraded("config", given := read_file(path), str(path))
    if not given or given.keys() & _OF_A_SWEEP:
        raise SmackdownError(
            f"{path} is not the config of one run, with lines such as `rules: tiny`"
        )
    layers = _expanded(given, [*files, path])
    algorithm = algorithm_name(given.get("algorithm", "ppo"))
    for key in sorted(given.keys() - NetworkSettings.model_fields.keys()):
        if key in ("ranks", "suits", "hand_size", "combinations"):
            raise SmackdownError(f"{path}: unknown setting {shown(key)} (it goes under deck)")
        if algorithm in BUILT_IN:  # to learn another's settings, we would have to run its code
            check_some_learner_has(key, Settings)
        elif not layers[-1].whole and difflib.get_close_matches(key, OF_A_GAME, cutoff=0.75):
            raise SmackdownError(f"{path}: unknown {shown(key)}{suggestion(key, OF_A_GAME)}")
    return layers
