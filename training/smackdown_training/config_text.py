"""YAML files and `key=value` overrides, read as people write them.

Every scalar stays text until the setting that it belongs to gives it a type. YAML's own guesses
would make `3e-4` a string, `010` eight and `no` false.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from smackdown_env.errors import SmackdownError, shown

MAX_BYTES = 256 * 1024
MAX_DEPTH = 8
MAX_VALUES = 20_000  # counting each use of an alias


def read_file(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise SmackdownError(f"{path} is over the limit of {MAX_BYTES // 1024} KB for a config")
    data = _parse(content, str(path)) or {}
    if not isinstance(data, dict):
        raise SmackdownError(f"{path} must hold lines of `key: value`, not {shown(data)}")
    return lower_keys(data.items(), str(path))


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
        _check_nesting(content, source)
        root = yaml.compose(content, yaml.BaseLoader)
    except yaml.reader.ReaderError:
        raise SmackdownError(f"{source} is not UTF-8 text: save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        raise SmackdownError(f"{source}{line}: not valid YAML: {problem}") from None
    return None if root is None else _Reader(source).read(root, 0)


def _too_deep(source: str) -> SmackdownError:
    return SmackdownError(f"{source} is nested past the limit of {MAX_DEPTH} levels")


def _check_nesting(content: bytes | str, source: str) -> None:
    """Stop before the composer, which recurses, meets a deep file."""
    depth = 0
    for event in yaml.parse(content, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _too_deep(source)


class _Reader:
    """Turns nodes into text, lists and dicts. It keeps count, as aliases can multiply or loop."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._values = 0

    def read(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            raise SmackdownError(f"{self._source} is over the limit of {MAX_VALUES:,} values")
        if depth > MAX_DEPTH:
            raise _too_deep(self._source)
        if isinstance(node, yaml.ScalarNode):
            return node.value.strip()
        if isinstance(node, yaml.SequenceNode):
            return [self.read(item, depth + 1) for item in node.value]
        data = {}
        for key_node, value_node in node.value:
            key = self.read(key_node, depth + 1)
            where = f"{self._source}, line {key_node.start_mark.line + 1}"
            if not isinstance(key, str):
                raise SmackdownError(f"{where}: a key must be a word, not {shown(key)}")
            if key in data:
                raise SmackdownError(f"{where}: {shown(key)} is given twice")
            data[key] = self.read(value_node, depth + 1)
        return data
