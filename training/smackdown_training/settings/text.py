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

MAX_BYTES = 256 * 1024
MAX_DEPTH = 8
MAX_VALUES = 20_000  # counting each use of an alias

_TOO_DEEP = f"is nested past the limit of {MAX_DEPTH} levels"
# PyYAML refuses every tab, but only those that indent a line are ambiguous.
_TAB_OR_INDENT = re.compile(r"^(?P<indent>[ \t]+)(?=[^\s#\0])|\t", re.MULTILINE)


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


class Listed(list[Any]):
    """A list from a file. `doubtful` is two items, such as '0,5', that may be one number."""

    doubtful: str | None = None


def _parse(content: bytes | str, source: str) -> Any:
    try:
        loader = yaml.BaseLoader(content)
        loader.buffer = _TAB_OR_INDENT.sub(lambda it: it["indent"] or " ", loader.buffer)
        root = loader.get_single_node()
        return root and _Reader(source).value_of(root, depth=1)
    except yaml.reader.ReaderError:
        raise SmackdownError(f"{source} is not UTF-8 text: save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        raise SmackdownError(f"{source}{line}: not valid YAML: {problem}") from None
    except RecursionError:
        raise SmackdownError(f"{source} {_TOO_DEEP}") from None
    except SmackdownError:
        raise
    except (ValueError, OverflowError):
        raise SmackdownError(f"{source}: not valid YAML: an escape names no character") from None


class _Reader:
    """Turns YAML's nodes into text, lists and dicts. It counts them, as aliases can multiply."""

    def __init__(self, source: str) -> None:
        self._source, self._count = source, 0

    def value_of(self, node: yaml.Node, depth: int) -> Any:
        self._count += 1
        if self._count > MAX_VALUES:
            raise SmackdownError(f"{self._source} is over the limit of {MAX_VALUES:,} values")
        if isinstance(node, yaml.ScalarNode):
            return node.value.strip().encode().decode()  # half a surrogate pair raises here
        if depth > MAX_DEPTH:
            raise SmackdownError(f"{self._source} {_TOO_DEEP}")
        if isinstance(node, yaml.SequenceNode):
            return self._list(node, depth + 1)
        return self._dict(node, depth + 1)

    def _list(self, node: yaml.Node, depth: int) -> Listed:
        items = Listed(self.value_of(item, depth) for item in node.value)
        split = [_split_number(*pair) for pair in pairwise(node.value)]
        for at, number in enumerate(split):
            if number and re.search(r",0\d", number):  # no item of its own starts so
                raise self._refusal(node, f"{shown(number)} {HAS_A_COMMA}")
            if number and sum(map(bool, split[max(0, at - 1) : at + 2])) == 1:  # not as in 0,1,2
                items.doubtful = number
        return items

    def _dict(self, node: yaml.Node, depth: int) -> dict[str, Any]:
        for (_, before), (key, value) in pairwise(node.value):
            if value.value == "" and (number := _split_number(before, key)):
                raise self._refusal(key, f"{shown(number)} {HAS_A_COMMA}")
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refusal(key, "a key must be a word")
            if (name := self.value_of(key, depth)) in own:
                raise self._refusal(key, f"{shown(name)} is given twice")
            own[name] = self.value_of(value, depth)
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise self._refusal(node, "<< takes a mapping, or a list of them")
            own = other | own
        return own

    def _refusal(self, node: yaml.Node, problem: str) -> SmackdownError:
        return SmackdownError(f"{self._source}, line {node.start_mark.line + 1}: {problem}")


def _split_number(left: yaml.Node, right: yaml.Node) -> str | None:
    """Two scalars with only a comma between them, if together they look like one number."""
    if isinstance(left, yaml.ScalarNode) and isinstance(right, yaml.ScalarNode):
        touching = left.end_mark.index + 1 == right.start_mark.index
        joined = f"{left.value},{right.value}"
        if touching and re.fullmatch(r"-?\d+,\d+([eE][+-]?\d+)?", joined):
            return joined
    return None
