"""An actor that plays through text: a prompt out, and a reply back."""

import copy
import re
import threading
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, Self

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.actions import DECLARE, PASS, Action
from smackdown_env.game.state import View
from smackdown_env.game.words import rules_in_words, verbs
from smackdown_env.policies.actor import Actor
from smackdown_env.policies.border import call_users

_HOPELESS = 20  # unreadable replies from the very first, after which it is not worth going on
_ONE_AT_A_TIME = threading.Lock()


class Exchange(NamedTuple):
    prompt: str
    reply: str
    readable: bool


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
        """The last legal word in brackets, or a reply that is just that word. Otherwise None."""
        words = dict(zip(verbs(view.answering), (DECLARE, PASS), strict=True))
        bracketed = re.findall(rf"\[[\s*]*({'|'.join(words)})[\s*]*\]", reply.lower())
        return words.get(bracketed[-1] if bracketed else reply.lower().strip(" \t\r\n.!*\"'`"))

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
        reply = call_users("the text function", self.ask, prompt)
        if not isinstance(reply, str):
            raise SmackdownError(f"the text function returned {shown(reply)}, not text")
        action = self.read(reply, view)
        self.exchanges.append(Exchange(prompt, reply, action is not None))
        with _ONE_AT_A_TIME:
            self._counts["bad replies" if action is None else "good replies"] += 1
        if self._counts["bad replies"] >= _HOPELESS and not self._counts["good replies"]:
            form = " or ".join(f"[{word}]" for word in verbs(view.answering))
            raise SmackdownError(
                f"the first {_HOPELESS} replies were all unreadable. This one should have had "
                f"{form}: {shown(reply)}"
            )
        return action

    def __deepcopy__(self, memo: object) -> Self:
        """Copies share the function, which may hold a model or a connection, and the counts."""
        return copy.copy(self)
