"""The error for input that we refuse, and the checks that every package shares."""

import difflib
import math
import reprlib
import traceback
from collections.abc import Iterable
from contextlib import suppress
from contextvars import ContextVar
from numbers import Integral, Real


class SmackdownError(ValueError):
    """Bad input. The message is one line that names the value and what is allowed."""


IN_A_COMMAND = ContextVar("IN_A_COMMAND", default=False)


def option(name: str, value: object = None) -> str:
    """As whoever reads the message would give it: a command's flag, or else a keyword."""
    if not IN_A_COMMAND.get():
        plain = value if isinstance(value, int) else str(value)
        return f"{name}=" + ("..." if value is None else repr(plain))
    flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    return flag if value is None or isinstance(value, bool) else f"{flag} {value}"


_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 120


def shown(value: object) -> str:
    """A value as a message may quote it: short, and on one line."""
    try:
        return " ".join(_SHORT.repr(value).split())
    except ValueError:  # Python will not print an integer of thousands of digits
        return "a number that large"


def suggestion(word: str, known: Iterable[str]) -> str:
    """' (did you mean ...?)' if `word` looks like a slip for a known word, else nothing."""
    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""


def one_line(error: Exception, most: int | None = None) -> str:
    """An error's text on one line, of up to `most` characters."""
    return " ".join(str(error).split())[:most]


def cause(error: Exception) -> str:
    """An error from a user's code in one line, with the place where it was raised."""
    last = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {one_line(error)} ({last.filename}, line {last.lineno})"


def message_of(error: Exception) -> str:
    return str(error) if isinstance(error, SmackdownError) else cause(error)


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int, if it is one from `low` to `high`."""
    if isinstance(value, (int, Integral)) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    span = f"of at least {low}" if high is None else f"from {low} to {high:,}"
    raise SmackdownError(f"{name} must be a whole number {span}, not {shown(value)}")


def real_number(name: str, value: object, low: float, high: float = math.inf) -> float:
    """`value` as a float, if it is a finite number from `low` to `high`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            number = float(value)
            if math.isfinite(number) and low <= number <= high:
                return number
    span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
    raise SmackdownError(f"{name} must be a number {span}, not {shown(value)}")
