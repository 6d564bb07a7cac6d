"""An audit's choices on disk, a line of JSON each, so that none need be paid for twice."""

import json
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from filelock import FileLock, Timeout

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.cards import format_cards
from smackdown_env.game.state import View
from smackdown_env.game.words import verbs
from smackdown_env.storage.formats import VERSIONS, upgraded
from smackdown_env.storage.writing import write_atomically

_DECLARED = {"declare": True, "call": True, "pass": False, "fold": False}


class Made(NamedTuple):
    declared: bool
    unreadable: bool = False


class ChoiceLog:
    """Its first line says whose choices they are. With no path, it keeps nothing.

    Attributes:
        deals: by number, the choices that earlier runs made. A deal may be unfinished.
    """

    def __init__(self, file: BinaryIO | None = None) -> None:
        self._file, self._lock = file, threading.Lock()
        self.deals: dict[int, list[Made]] = {}

    def add(self, deal: int, number: int, view: View, made: Made, exchanges: Sequence[Any]) -> None:
        if self._file:
            where = {
                "deal": deal,
                "choice": number,
                "place": view.place,
                "hand": format_cards(view.hand),
            }
            said = {
                "action": verbs(view.answering)[not made.declared],
                "unreadable": made.unreadable,
            }
            self.write(where | said | {"exchanges": [it._asdict() for it in exchanges]})

    def write(self, line: dict[str, Any]) -> None:
        assert self._file is not None
        with self._lock:
            self._file.write(json.dumps(line).encode() + b"\n")
            self._file.flush()


@contextmanager
def opened_log(path: Path | None, whose: dict[str, Any]) -> Iterator[ChoiceLog]:
    """A log that is new, or that an audit with the same agent, rules and seed began."""
    if path is None:
        yield ChoiceLog()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(path.with_name(f".{path.name}.lock")).acquire(blocking=False)
    except Timeout:
        raise SmackdownError(f"{path} is being written by another audit") from None
    header = {"format": "smackdown-choices", "format_version": VERSIONS["choice log"], **whose}
    if not path.exists() or path.stat().st_size == 0:
        write_atomically(path, json.dumps(header) + "\n")
    with held, path.open("r+b") as file:
        log = ChoiceLog(file)
        _check_header(path, file.readline(1 << 16), header)
        _read_choices(path, file, log.deals)
        yield log


def _check_header(path: Path, line: bytes, expected: dict[str, Any]) -> None:
    try:
        found = json.loads(line)
        ours = found["format"] == expected["format"] and line.endswith(b"\n")
    except (ValueError, LookupError, TypeError):
        ours = False
    if not ours:
        raise SmackdownError(f"{path} is not an audit's log: choose another place for it")
    found = upgraded("choice log", {"format_version": 1} | found, str(path))
    for key, value in expected.items():
        if found.get(key) != value:
            raise SmackdownError(
                f"{path} is the log of another audit, whose {key} was {shown(found.get(key))}: "
                "choose another place for this one"
            )


def _read_choices(path: Path, file: BinaryIO, deals: dict[int, list[Made]]) -> None:
    for number, line in enumerate(file, start=2):
        if not line.endswith(b"\n"):  # it was cut off by a kill
            file.truncate(file.seek(-len(line), os.SEEK_END))
            break
        try:
            if line.strip():
                it = json.loads(line)
                declared = _DECLARED[it["action"]]
                # A deal that was cut off starts again from its first choice.
                earlier = deals.get(it["deal"], [])[: it["choice"]]
                if len(earlier) == it["choice"]:
                    deals[it["deal"]] = [*earlier, Made(declared, bool(it["unreadable"]))]
        except (ValueError, LookupError, TypeError):
            raise SmackdownError(f"{path}, line {number} is damaged: delete that line") from None
