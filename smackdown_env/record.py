"""A finished deal as one line of text or JSON."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.actions import DECLARE, DRAW, PASS
from smackdown_env.game.cards import RANK_NAMES, format_cards, parse_cards
from smackdown_env.game.histories import turns_of
from smackdown_env.game.naming import nearest_preset
from smackdown_env.game.rules import Rules
from smackdown_env.game.state import State
from smackdown_env.render.scene import draw_text, look_at
from smackdown_env.storage import VERSIONS, upgraded

MAX_LINE = 4096  # characters; the longest deal takes under 1,000

_TURNS = {"pass": PASS, "declare": DECLARE}
_ANSWERS = {"fold": PASS, "call": DECLARE}
_EXAMPLE = "smackdown 1 | trap | 2 4 9 J / A A 3 5 | 7 pass, K declare | -1 +1"


@dataclass(frozen=True)
class Record:
    """A finished deal, with every card in it, shown or not."""

    state: State

    def __post_init__(self) -> None:
        if not isinstance(self.state, State) or not self.state.is_terminal:
            raise SmackdownError(f"a record is of a finished deal, not {shown(self.state)}")

    def replay(self) -> list[State]:
        """The states in which a player was to act, and then the last."""
        states = [State(self.state.rules)]
        for move in self.state.history:
            states.append(states[-1].apply(move))
        return [state for state in states if state.legal_actions() or state.is_terminal]

    def draw(self, view: int | None = None) -> list[str]:
        """Each state of `replay` as text, as the place `view` saw it, or else as a spectator."""
        return [draw_text(look_at(state, view)) for state in self.replay()]

    def pictures(self, view: int | None = None) -> list[NDArray[np.uint8]]:
        """As `draw`, but as RGB arrays."""
        from smackdown_env.render.picture import draw_picture  # loads Pillow

        return [draw_picture(look_at(state, view)) for state in self.replay()]

    def to_text(self) -> str:
        preset, changes = nearest_preset(self.state.rules)
        rules = " ".join([preset, *(f"{name}={it}" for name, it in changes.items())])
        hands, moves = self._hands_and_moves()
        returns = " ".join(f"{paid:+.10g}" if paid else "0" for paid in self.state.returns)
        version = f"smackdown {VERSIONS['record']}"
        return " | ".join([version, rules, " / ".join(hands), ", ".join(moves), returns])

    def to_json(self) -> str:
        hands, moves = self._hands_and_moves()
        about = {"format_version": VERSIONS["record"]}
        deal = {"rules": self.state.rules.to_data(), "hands": hands, "moves": moves}
        return json.dumps(about | deal | {"returns": self.state.returns})

    def _hands_and_moves(self) -> tuple[list[str], list[str]]:
        history, rules = self.state.history, self.state.rules
        size = rules.deck.hand_size
        hands = [format_cards(history[at : at + size]) for at in range(0, rules.dealt, size)]
        turns = turns_of(rules, history)
        moves = [f"{RANK_NAMES[rank]} {_word(_TURNS, action)}" for rank, action in turns]
        return hands, moves + [_word(_ANSWERS, answer) for answer in self.state.answers.values()]

    @staticmethod
    def read(line: str) -> "Record":
        """From a line of either kind. The returns may be left out; if given, they must be right."""
        if not isinstance(line, str) or len(line) > MAX_LINE:
            raise SmackdownError(f"a record is a line of up to {MAX_LINE:,} characters")
        line = _without_comment(line)
        data = upgraded("record", _from_json(line) if line[:1] == "{" else _from_text(line))
        try:
            return _played(data["rules"], data["hands"], data["moves"], data.get("returns"))
        except (AttributeError, KeyError, TypeError, OverflowError):
            raise SmackdownError("a JSON record has rules, and lists of hands and moves") from None

    @staticmethod
    def read_file(path: str | Path) -> list["Record"]:
        """From a UTF-8 file of one record a line. Blank lines and # comments are passed over."""
        records = []
        with Path(path).open(encoding="utf-8-sig") as file:
            try:
                for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
                    # Where two files were joined, the second one's BOM starts a line.
                    for part in line.split("\ufeff") if len(line) <= MAX_LINE else [line]:
                        if len(part) > MAX_LINE or _without_comment(part):
                            records.append(_read_line(part, f"{path}, line {number}"))
            except UnicodeDecodeError:
                raise SmackdownError(
                    f"{path} is not UTF-8 text: save it as UTF-8. In PowerShell, write "
                    "`| Out-File -Encoding utf8 FILE` in place of `> FILE`"
                ) from None
        return records


def _without_comment(line: str) -> str:
    """A # inside a JSON string starts no comment."""
    kept = re.match(r'(?:"(?:\\.|[^"\\])*"|[^#])*', line)
    return kept[0].replace("\ufeff", "").strip() if kept else ""


def _each_once(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key.lower() in found:
            raise SmackdownError(f"{shown(key)} is given twice")
        found[key.lower()] = value
    return found


def _word(words: dict[str, Any], action: int | None) -> str:
    return next(word for word, meant in words.items() if meant == action)


def _read_line(line: str, where: str) -> Record:
    try:
        return Record.read(line)
    except SmackdownError as error:
        raise SmackdownError(f"{where}: {error}") from None


def _from_json(line: str) -> dict[str, Any]:
    try:
        data: dict[str, Any] = json.loads(line, object_pairs_hook=_each_once)
    except SmackdownError:
        raise
    except (ValueError, RecursionError) as error:
        raise SmackdownError(f"not valid JSON on one line: {error}") from None
    if isinstance(data.get("rules"), str):
        data["rules"] = _rules_from_text(data["rules"].lower())
    return data


def _from_text(line: str) -> dict[str, Any]:
    fields = [field.strip() for field in line.lower().strip("|").split("|")]
    version = re.fullmatch(r"smackdown\s*([\d.]+)", fields[0])
    if not version or len(fields) not in (4, 5):
        raise SmackdownError(f"{shown(line)} is not a record such as {_EXAMPLE!r}")
    return {
        "format_version": version[1],
        "rules": _rules_from_text(fields[1]),
        "hands": fields[2].split("/"),
        "moves": [move for move in re.split("[,;]", fields[3]) if move.strip()],
        "returns": [_scalar(word) for word in _words(" ".join(fields[4:]))] or None,
    }


def _rules_from_text(text: str) -> dict[str, Any]:
    name, *changes = _words(re.sub(r"\s*=\s*", "=", text)) or [""]
    pairs = (change.partition("=") for change in changes)
    return _each_once([("preset", name), *((key, _scalar(value)) for key, _, value in pairs)])


def _words(text: str) -> list[str]:
    """Spaces, commas and semicolons part them, but a comma between digits may be a decimal one."""
    if re.search(r"\d,\d", text):
        raise SmackdownError(f"{shown(text)} has a comma in a number: write decimals as 0.5")
    return re.findall(r"[^\s,;]+", text)


def _scalar(text: str) -> object:
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None if text == "none" else text
    return int(number) if number.is_integer() else number


def _played(
    fields: dict[str, Any],
    hands: Sequence[str],
    moves: Sequence[str],
    returns: Sequence[Any] | None,
) -> Record:
    changes: dict[str, Any] = {"num_players": len(hands)} | fields
    rules = Rules.preset(changes.pop("preset", "classic"), **changes)
    if any(len(parse_cards(hand)) != rules.deck.hand_size for hand in hands):
        raise SmackdownError(
            f"each place is dealt {rules.deck.hand_size} cards, not {shown(hands)}"
        )
    state = State.from_hands(rules, hands)
    for move in moves:
        *card, word = move.lower().split() or [""]
        if state.is_terminal:
            raise SmackdownError(f"the deal is over before {shown(move.strip())}")
        if state.declarer is not None and word in _ANSWERS and not card:
            state = state.apply(_ANSWERS[word])
        elif state.declarer is None and word in _TURNS and len(ranks := parse_cards(card)) == 1:
            state = state.apply(DRAW).apply(ranks[0]).apply(_TURNS[word])
        else:
            forms = "a card, then pass or declare" if state.declarer is None else "call or fold"
            raise SmackdownError(f"{shown(move.strip())} is not a move here: write {forms}")
    if not state.is_terminal:
        raise SmackdownError("the moves stop before the deal is over")
    if returns is not None and not _same(returns, state.returns):
        raise SmackdownError(f"these moves pay {state.returns}, not {shown(returns)}")
    return Record(state)


def _same(written: Sequence[Any], returns: Sequence[float]) -> bool:
    return len(written) == len(returns) and all(
        isinstance(a, int | float) and math.isclose(a, b, rel_tol=1e-6)
        for a, b in zip(written, returns, strict=True)
    )
