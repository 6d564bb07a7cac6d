"""An agent's choices on disk, a line of JSON each, so that none need be paid for twice."""

import inspect
import json
import operator
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from smackdown_agents.text import Exchange, TextActor
from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import DECLARE, DRAW, PASS, Action
from smackdown_env.game.cards import format_cards
from smackdown_env.game.choices import assorted_choices
from smackdown_env.game.engine import Game
from smackdown_env.game.rules import Rules
from smackdown_env.game.shuffles import seeded
from smackdown_env.game.state import View
from smackdown_env.game.words import verbs
from smackdown_env.policies.actor import Actor
from smackdown_env.policies.policy import PlainPolicy, in_a_first_deal
from smackdown_env.policies.seating import PolicyActor
from smackdown_env.storage import (
    VERSIONS,
    alone_with,
    check_resume,
    digest,
    upgraded,
    write_atomically,
)

_DECLARED = {"declare": True, "call": True, "pass": False, "fold": False}


class Made(NamedTuple):
    """One choice. The last three are known of one that was read from a log."""

    action: Action
    unreadable: bool = False
    place: int | None = None
    hand: str | None = None
    prompt: str | None = None


class ChoiceLog:
    """Its first line says whose choices they are. With no path, it keeps nothing.

    Attributes:
        episodes: by number, the choices that earlier runs made. An episode may be unfinished.
    """

    def __init__(self, path: Path | None = None, file: BinaryIO | None = None) -> None:
        self.path, self._file, self._lock = path, file, threading.Lock()
        self.episodes: dict[int, list[Made]] = {}

    def add(self, episode: int, number: int, view: View, made: Made, said: list[Exchange]) -> None:
        if self._file is None:
            return
        line = {
            "deal": episode,
            "choice": number,
            "place": view.place,
            "hand": format_cards(view.hand),
            "action": verbs(view.answering)[made.action == PASS],
            "unreadable": made.unreadable,
            "exchanges": [it._asdict() for it in said],
        }
        with self._lock:
            self._file.write(json.dumps(line).encode() + b"\n")
            self._file.flush()

    def read(self, file: BinaryIO) -> None:
        """Unreadable choices at its end are left out, to be asked again: the fault that ended the
        run may have made them."""
        lines = []
        for number, text in enumerate(file, start=2):
            try:
                if text.strip():
                    lines.append(_read_line(text))
            except (ValueError, LookupError, TypeError):
                if text.endswith(b"\n"):
                    raise SmackdownError(
                        f"{self.path}, line {number} is damaged, or is the start of another log"
                    ) from None
                file.truncate(file.seek(-len(text), os.SEEK_END))  # it was cut off by a kill
                break
            if not text.endswith(b"\n"):
                file.write(b"\n")
        while lines and lines[-1][2].unreadable:
            lines.pop()
        for episode, choice, made in lines:
            earlier = self.episodes.get(episode, [])[:choice]  # an episode may have begun again
            if len(earlier) == choice:
                self.episodes[episode] = [*earlier, made]


def _read_line(text: bytes) -> tuple[int, int, Made]:
    it = json.loads(text)
    action = DECLARE if _DECLARED[it["action"]] else PASS
    prompt = it["exchanges"][0]["prompt"] if it["exchanges"] else None
    made = Made(action, bool(it["unreadable"]), it["place"], it["hand"], prompt)
    return operator.index(it["deal"]), operator.index(it["choice"]), made


@contextmanager
def opened_log(path: Path, whose: dict[str, Any], resume: bool) -> Iterator[ChoiceLog]:
    """A new log; or to `resume`, one whose first line agrees with `whose`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    header = {"format": "smackdown-choices", "format_version": VERSIONS["choice log"], **whose}
    lock = path.with_name(f".{path.name}.lock")
    with alone_with(lock, f"{path} is being written by another audit"):
        is_new = not path.exists() or path.stat().st_size == 0
        if is_new:
            write_atomically(path, json.dumps(header) + "\n")
        with path.open("r+b") as file:
            stored = upgraded("choice log", _read_header(path, file.readline(1 << 16)), str(path))
            check_resume(path, "audit", stored, whose, resume or is_new)
            log = ChoiceLog(path, file)
            log.read(file)
            yield log


def _read_header(path: Path, line: bytes) -> dict[str, Any]:
    with suppress(ValueError, LookupError, TypeError):
        if (found := json.loads(line))["format"] == "smackdown-choices" and line.endswith(b"\n"):
            return {"series": None} | dict(found)
    raise SmackdownError(f"{path} is not an audit's log: choose another place for it")


def identity_of(agent: Actor, rules: Rules) -> dict[str, Any]:
    """All that can be known of which agent this is."""
    if isinstance(agent, PolicyActor):
        policy = in_a_first_deal(agent.policy)
        answers = digest_of_answers(policy, rules)
        if policy.pure:
            return {"agent": f"a policy with the digest {answers}", "answers": answers}
        samples_inside = answers != digest_of_answers(policy, rules)
        known = _named(getattr(policy, "function", policy))
        return known | {"answers": None if samples_inside else answers}
    if isinstance(agent, TextActor):
        game = Game(rules, seeded(0))
        game.play(DRAW)
        prompt = agent.prompt(game.view(game.mover))
        wording = {"prompt's wording": digest(prompt.encode())[:16]}
        return _named(agent.ask) | _attributes_of(agent) | wording
    return _named(agent)


def _named(code: Any) -> dict[str, Any]:
    """Our own agents have an `identity`. A user's is known by its source."""
    defined = code if hasattr(code, "__qualname__") else type(code)
    name = f"{getattr(code, '__module__', '')}:{defined.__qualname__}"
    if name.startswith("smackdown_"):
        return {"agent": name, **getattr(code, "identity", {})}
    known = {"agent": name} | _attributes_of(getattr(code, "__self__", code))
    with suppress(OSError, TypeError):  # it was typed at a prompt, or is built in
        known["source"] = digest(inspect.getsource(defined).encode())[:16]
    return known


_AT_THE_START: dict[int, dict[str, Any]] = {}


def _attributes_of(owner: Any) -> dict[str, Any]:
    """Its plain attributes, such as the arguments that it was made with. An actor may count or
    remember in them as it plays, so they are given as we first met them."""
    if id(owner) not in _AT_THE_START:
        found = dict(getattr(owner, "__dict__", {}))
        found |= {it: getattr(owner, it, None) for it in getattr(owner, "__slots__", ())}
        if isinstance(owner, partial):
            found |= {"arguments": owner.args, **owner.keywords}
        plain = {f"attribute {name}": shown_plainly(it) for name, it in found.items()}
        plain = {name: it for name, it in plain.items() if it is not None}
        try:
            weakref.finalize(owner, _AT_THE_START.pop, id(owner))
        except TypeError:  # we could not tell when its id passes to another
            return plain
        _AT_THE_START[id(owner)] = plain
    return _AT_THE_START[id(owner)]


def shown_plainly(value: Any) -> str | None:
    """Numbers as they are, and text or collections as a digest, since they may hold a key or be
    large. None for anything that JSON cannot hold."""
    if value is None or isinstance(value, Real):
        return str(value)
    try:
        text = json.dumps(
            value.tolist() if isinstance(value, np.ndarray) else value, sort_keys=True
        )
    except (TypeError, ValueError):
        return None
    return f"one with the digest {digest(text.encode())[:16]}"


def digest_of_answers(policy: PlainPolicy, rules: Rules) -> str:
    return digest(policy.ask(assorted_choices(rules)).round(3).tobytes())[:16]
