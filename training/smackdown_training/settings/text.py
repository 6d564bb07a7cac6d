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
        _check_size(content, source)
        return yaml.load(content, _TextLoader)
    except yaml.reader.ReaderError:
        raise SmackdownError(f"{source} is not UTF-8 text: save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        kind = "" if isinstance(error, _Ambiguous) else "not valid YAML: "
        raise SmackdownError(f"{source}{line}: {kind}{problem}") from None
    except SmackdownError:
        raise
    except (ValueError, OverflowError):
        raise SmackdownError(f"{source}: not valid YAML: an escape names no character") from None


def _check_size(content: bytes | str, source: str) -> None:
    """Before anything is built: the loader recurses, and aliases can multiply or loop."""
    values, opened = 0, list[tuple[str | None, int]]()
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(content, yaml.BaseLoader):
        looped = False
        if isinstance(event, yaml.AliasEvent):
            values += sizes.get(event.anchor, 1)
            looped = any(anchor == event.anchor for anchor, _ in opened)
        elif isinstance(event, yaml.NodeEvent):
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        if looped or len(opened) > MAX_DEPTH:
            raise SmackdownError(f"{source} is nested past the limit of {MAX_DEPTH} levels")
        if values > MAX_VALUES:
            raise SmackdownError(f"{source} is over the limit of {MAX_VALUES:,} values")


class _Ambiguous(yaml.MarkedYAMLError):
    pass


def _plain_data(loader: Any, node: Any) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return node.value.strip().encode().decode()  # half a surrogate pair raises here
    if isinstance(node, yaml.SequenceNode):
        return loader.construct_sequence(node, deep=True)
    return loader.construct_mapping(node, deep=True)


class _TextLoader(yaml.SafeLoader):
    """It knows text, lists, mappings and the merge key `<<`, and refuses a repeated key."""

    yaml_implicit_resolvers = {"<": yaml.SafeLoader.yaml_implicit_resolvers["<"]}
    yaml_constructors = {}
    yaml_multi_constructors = {}

    def compose_mapping_node(self, anchor: Any) -> Any:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _Ambiguous(problem="a key must be a word", problem_mark=key.start_mark)
            if key.value in seen:
                raise _Ambiguous(
                    problem=f"{shown(key.value)} is given twice", problem_mark=key.start_mark
                )
            seen.add(key.value)
        return node


_TextLoader.add_constructor(None, _plain_data)  # for every tag
