"""YAML files and `key=value` overrides, read as people write them.

Every scalar stays text until the setting that it belongs to gives it a type. YAML's own guesses
would make `3e-4` a string, `010` eight and `no` false.
"""

import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from smackdown_env.errors import SmackdownError, shown
from smackdown_training.settings.numbers import HAS_A_COMMA

# There is room for a list of 20,000 games, written out field by field.
MAX_BYTES = 4 << 20
MAX_DEPTH = 8
MAX_VALUES = 400_000  # counting each use of an alias

_HARMLESS_TABS = re.compile(rb"^[ \t]+(?=#|\r?$)|(?<=-)\t", re.MULTILINE)  # that libyaml refuses
_TOO_DEEP = f"is nested past the limit of {MAX_DEPTH} levels"
_TOO_MANY = f"is over the limit of {MAX_VALUES:,} values"


def read_file(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return read_content(file.read(MAX_BYTES + 1), str(path))


def read_content(content: bytes, source: str) -> dict[str, Any]:
    if len(content) > MAX_BYTES:
        raise SmackdownError(f"{source} is over the limit of {MAX_BYTES >> 20} MB for a config")
    data = _parse(_HARMLESS_TABS.sub(b" ", content), source) or {}
    if not isinstance(data, dict):
        raise SmackdownError(f"{source} must hold lines of `key: value`, not {shown(data)}")
    return lower_keys(data.items(), source)


def read_overrides(overrides: Iterable[str]) -> dict[str, Any]:
    pairs = []
    for override in overrides:
        key, equals, text = (part.strip() for part in override.partition("="))
        if not equals:
            raise SmackdownError(f"{shown(override)} is not a setting: write key=value")
        pairs.append((key, _parse(text, key) if text.startswith(("[", "{")) else text))
    return lower_keys(pairs, "the command line")


def lower_keys(pairs: Iterable[tuple[str, Any]], source: str) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for typed, value in pairs:
        key = typed.strip().lower().replace("-", "_")
        if key in data:
            raise SmackdownError(f"{source}: {shown(key)} is given twice")
        data[key] = value
    return data


def _parse(content: bytes | str, source: str) -> Any:
    try:
        _check_size(content, source)
        root = yaml.compose(content, yaml.CBaseLoader)
        return root and _Reader(source).value_of(root, depth=1)
    except (yaml.reader.ReaderError, UnicodeError):
        raise SmackdownError(f"{source} is not UTF-8 text: save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        raise SmackdownError(f"{source}{line}: not valid YAML: {problem}") from None


def _check_size(content: bytes | str, source: str) -> None:
    """Before libyaml composes it, which could overflow the stack or fill the memory."""
    depth = count = 0
    for event in yaml.parse(content, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        count += isinstance(event, yaml.NodeEvent)
        if depth > MAX_DEPTH or count > MAX_VALUES:
            raise SmackdownError(f"{source} {_TOO_DEEP if depth > MAX_DEPTH else _TOO_MANY}")


class _Reader:
    """Turns YAML's nodes into text, lists and dicts. It counts them, as aliases can multiply."""

    def __init__(self, source: str) -> None:
        self._source, self._count = source, 0

    def value_of(self, node: yaml.Node, depth: int) -> Any:
        self._count += 1
        if self._count > MAX_VALUES:
            raise SmackdownError(f"{self._source} {_TOO_MANY}")
        if isinstance(node, yaml.ScalarNode):
            return node.value.strip()
        if depth > MAX_DEPTH:
            raise SmackdownError(f"{self._source} {_TOO_DEEP}")
        if isinstance(node, yaml.MappingNode):
            return self._dict(node, depth + 1)
        for item in node.value:  # YAML would join an item that is indented too far to the last
            plain = isinstance(item, yaml.ScalarNode) and not item.style
            if plain and item.start_mark.line < item.end_mark.line:
                raise self._refusal(
                    item,
                    f"the item {shown(item.value)} runs over several lines: start each item with "
                    "a dash in the same column, or part them with commas, as in [K, A-A]",
                )
        items = [self.value_of(item, depth + 1) for item in node.value]
        for before, item in pairwise(items):
            if re.fullmatch(r"0\d+", str(item)):  # no number starts so
                raise self._refusal(node, f"{shown(f'{before},{item}')} {HAS_A_COMMA}")
        return items

    def _dict(self, node: yaml.Node, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refusal(key, "a key must be a word")
            if (name := self.value_of(key, depth)) in own:
                raise self._refusal(key, f"{shown(name)} is given twice")
            if own and node.flow_style and value.value == "":  # type: ignore[attr-defined]
                last, before = list(own.items())[-1]
                if last.lower() in ("ranks", "combinations", "hidden"):  # as in {ranks: 8,9,10}
                    raise self._refusal(key, f"a comma ends {last} here: put them in [brackets]")
                if name.isdecimal():  # as in {entropy: 0,5}
                    raise self._refusal(key, f"{shown(f'{before},{name}')} {HAS_A_COMMA}")
            own[name] = self.value_of(value, depth)
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise self._refusal(node, "<< takes a mapping, or a list of them")
            own = other | own
        return own

    def _refusal(self, node: yaml.Node, problem: str) -> SmackdownError:
        return SmackdownError(f"{self._source}, line {node.start_mark.line + 1}: {problem}")
