"""Agents that play through text: a prompt out, and a reply back."""

import copy
import re
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.actions import DECLARE, PASS, Action
from smackdown_env.game.state import View
from smackdown_env.game.words import rules_in_words, verbs
from smackdown_env.policies.actor import Actor
from smackdown_env.policies.border import call_users

_HOPELESS = 20  # unreadable replies in a row, after which it is not worth going on
_ONE_AT_A_TIME = threading.Lock()

_ACTION = "|".join([*verbs(False), *verbs(True)])
# [pass], with any stars or backslashes; or as TeX has it, \boxed{pass} or \boxed{\text{pass}}
_BRACKETED = re.compile(rf"(?:\[|\\boxed\{{)(?:[\s*]|\\text\w*\{{)*({_ACTION})[\s*\\]*[\]}}]")
_REASONING = "(?:think|thinking|reasoning)"


class NoReplyError(SmackdownError):
    """The model gave no finished reply. It counts as one that cannot be read."""


class Exchange(NamedTuple):
    prompt: str
    reply: str
    readable: bool
    fault: str | None = None
    """Why there was no reply."""


def read_reply(reply: str, answers: Sequence[str]) -> Action | None:
    """`DECLARE` for the first of the two `answers`, `PASS` for the second, or None for neither.

    The answer is the last action in brackets after any reasoning, or a reply of just that word.
    """
    said = re.split(f"</{_REASONING}>", reply.lower())[-1]
    if re.search(f"<{_REASONING}>", said):  # it never finished thinking
        return None
    bracketed = _BRACKETED.findall(said)
    word = bracketed[-1] if bracketed else said.strip(" \t\r\n.!*\"'`")
    return dict(zip(answers, (DECLARE, PASS), strict=True)).get(word)


class TextActor(Actor):
    """It asks a function from a prompt to a reply, such as a language model.

    A reply that cannot be read is asked for once more. After that the choice is a pass or a fold.

    Attributes:
        exchanges: what was said for its latest choice.
        unreadable: how many of its choices were made for it, by it and by its copies.
    """

    def __init__(self, ask: Callable[[str], str]) -> None:
        if not callable(ask):
            raise SmackdownError(f"a text actor needs a function of a prompt, not {shown(ask)}")
        self.ask = ask
        self.exchanges: list[Exchange] = []
        self._counts: Counter[str] = Counter()

    @property
    def unreadable(self) -> int:
        return self._counts["unreadable choices"]

    @staticmethod
    def prompt(view: View) -> str:
        """The rules in play, the view, and the form of the answer."""
        bold, timid = verbs(view.answering)
        aim = "Try to win as much as you can."
        if view.memory:
            aim += " You meet the same opponent in every deal, and may learn from how it plays."
        return (
            f"{rules_in_words(view.rules)}\n{aim}\n\n{view.text()}\n\n"
            f"Choose now. You may reason first, but end your reply with [{bold}] or [{timid}]."
        )

    @staticmethod
    def read(reply: str, view: View) -> Action | None:
        """The action that the reply gives, if it is a legal one."""
        return read_reply(reply, verbs(view.answering))

    def act(self, view: View) -> Action:
        prompt, self.exchanges = self.prompt(view), []
        bold, timid = verbs(view.answering)
        again = f"{prompt}\n\nYour last reply had neither [{bold}] nor [{timid}]. Give one of them."
        for asking in (prompt, again):
            if (action := self._asked(asking, view)) is not None:
                return action
        with _ONE_AT_A_TIME:
            self._counts["unreadable choices"] += 1
        return PASS

    def _asked(self, prompt: str, view: View) -> Action | None:
        try:
            reply, fault = call_users("the text function", self.ask, prompt), None
        except NoReplyError as error:
            reply, fault = "", str(error)
            warnings.warn(f"a reply was unreadable, as {fault}", stacklevel=1)
        if not isinstance(reply, str):
            raise SmackdownError(f"the text function returned {shown(reply)}, not text")
        action = self.read(reply, view)
        self.exchanges.append(Exchange(prompt, reply, action is not None, fault))
        with _ONE_AT_A_TIME:
            in_a_row = self._counts["bad replies in a row"] + 1 if action is None else 0
            self._counts["bad replies in a row"] = in_a_row % _HOPELESS
        if in_a_row == _HOPELESS:
            form = " or ".join(f"[{word}]" for word in verbs(view.answering))
            why = fault or f"it should have had {form}, but was {shown(reply)}"
            raise SmackdownError(f"{_HOPELESS} replies in a row were unreadable. The last: {why}")
        return action

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copies share only the counts, and the function, which may hold a model."""
        twin = memo[id(self)] = copy.copy(self)
        memo[id(self._counts)] = self._counts
        if getattr(self.ask, "__self__", None) is not self:  # else the copy's own method is due
            memo[id(self.ask)] = self.ask
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin
