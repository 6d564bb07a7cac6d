"""Agents that play through text: a prompt out, and a reply back."""

import copy
import re
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from rich.console import Console
from rich.progress import Progress

from smackdown_env.errors import SmackdownError, shown, whole_number
from smackdown_env.game.actions import DECLARE, PASS, Action
from smackdown_env.game.choices import views_at
from smackdown_env.game.naming import describe_game
from smackdown_env.game.observation import Observations
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.game.state import View
from smackdown_env.game.words import prompt_of, verbs
from smackdown_env.policies.actor import Actor
from smackdown_env.policies.border import Chances, call_users
from smackdown_env.policies.policy import PlainPolicy, Wrapping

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


def text_in(content: Any) -> str:
    """A chat message's content may be text, a list of parts, or nothing."""
    if isinstance(content, list):
        parts = (it for it in content if isinstance(it, dict) and it.get("type") == "text")
        return "".join(str(it.get("text", "")) for it in parts)
    return str(content or "")


def is_reasoning(text: str) -> bool:
    """Whether it has opened a block of reasoning, and not closed it."""
    return bool(re.search(f"<{_REASONING}>", _after_reasoning(text)))


def _after_reasoning(text: str) -> str:
    return re.split(f"</{_REASONING}>", text.lower())[-1]


def read_reply(reply: str, answers: Sequence[str]) -> Action | None:
    """`DECLARE` for the first of the two `answers`, `PASS` for the second, or None for neither.

    The answer is the last action in brackets after any reasoning, or a reply of just that word.
    """
    if is_reasoning(reply):
        return None
    said = _after_reasoning(reply)
    bracketed = _BRACKETED.findall(said)
    word = bracketed[-1] if bracketed else said.strip(" \t\r\n.!*\"'`")
    return dict(zip(answers, (DECLARE, PASS), strict=True)).get(word)


def goes_on_after_action(reply: str) -> bool:
    """Whether any word, or a comma, follows its last action in brackets."""
    *before, after = _BRACKETED.split(_after_reasoning(reply))
    return bool(before and re.search(r"[\w,]", after))


class TextActor(Actor):
    """It asks a function from a prompt to a reply, such as a language model.

    A reply that cannot be read is asked for once more. After that the choice is a pass or a fold.

    Attributes:
        exchanges: what was said for its latest choice.
        unreadable: how many of its choices were made for it, by it and by its copies.
    """

    def __init__(self, ask: Callable[[str], str], *, name_combination: bool = True) -> None:
        """Without `name_combination`, the model must find its hand's combination for itself."""
        if not callable(ask):
            raise SmackdownError(f"a text actor needs a function of a prompt, not {shown(ask)}")
        self.ask = ask
        if not name_combination:
            self.prompt = partial(self.prompt, name_combination=False)  # type: ignore[method-assign]
        self.exchanges: list[Exchange] = []
        self._counts: Counter[str] = Counter()

    @property
    def unreadable(self) -> int:
        return self._counts["unreadable choices"]

    @staticmethod
    def prompt(view: View, name_combination: bool = True) -> str:
        """The rules in play, the view, and the form of the answer."""
        return prompt_of(view, view.text(name_combination))

    @staticmethod
    def read(reply: str, view: View) -> Action | None:
        """The action that the reply gives, if it is a legal one."""
        return read_reply(reply, verbs(view.answering))

    def act(self, view: View) -> Action:
        prompt, self.exchanges = self.prompt(view), []
        yes, no = verbs(view.answering)
        again = f"{prompt}\n\nYour last reply had neither [{yes}] nor [{no}]. Give one of them."
        for asking in (prompt, again):
            if (action := self._asked(asking, view)) is not None:
                return action
        with _ONE_AT_A_TIME:
            self._counts["unreadable choices"] += 1
        return PASS

    def reply_to(self, prompt: str) -> Any:
        return call_users("the text function", self.ask, prompt)

    def _asked(self, prompt: str, view: View) -> Action | None:
        try:
            reply, fault = self.reply_to(prompt), None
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


AskChances = Callable[[list[str], list[tuple[str, str]]], ArrayLike]


def check_prompts(rules: Rules, most: int) -> int:
    """How many prompts the game has, if they are not too many."""
    from smackdown_env.solver import information_states

    if (needed := information_states(rules)) > whole_number("most_prompts", most, 1):
        raise SmackdownError(
            f"{describe_game(rules)} needs {needed:,} prompts, over the limit of {most:,}: choose "
            "a smaller game, such as tiny; use an audit; or in Python raise most_prompts"
        )
    return needed


class TextPolicy(Wrapping):
    """A policy from a model's token probabilities, which the solver can grade exactly.

    Making one asks about every information state once, and keeps the answers.

    Args:
        chances: from some prompts, and for each its two answers, to the chance of each first one.
        most_prompts: a game that needs more is refused at once.
        name_combination: as for `TextActor`, whose prompts these are.
        quiet: show no progress.
    """

    def __init__(
        self,
        rules: Rules | str,
        chances: AskChances,
        *,
        most_prompts: int = 20_000,
        batch_size: int = 64,
        name_combination: bool = True,
        quiet: bool = False,
    ) -> None:
        # The solver loads Numba, which text actors do without.
        from smackdown_env.solver import tabulate

        rules, batch_size = resolve_rules(rules), whole_number("batch_size", batch_size, 1)
        if not callable(chances):
            raise SmackdownError(f"a text policy needs a function of prompts, not {shown(chances)}")
        needed = check_prompts(rules, most_prompts)
        with Progress(
            console=Console(stderr=True), disable=quiet, redirect_stdout=False
        ) as display:
            advance = partial(display.advance, display.add_task("Asking the model", total=needed))
            asking = _Prompting(rules, chances, batch_size, name_combination, advance)
            super().__init__(tabulate(rules, asking))

    def declaring(self, observations: Observations) -> Chances:
        return self.policy.ask(observations)


@dataclass
class _Prompting(PlainPolicy):
    """It counts as pure, as each of its answers is asked for once, and then kept."""

    rules: Rules
    chances: AskChances
    batch_size: int
    name_combination: bool
    advance: Callable[[int], None]
    symmetric = False

    def declaring(self, observations: Observations) -> Chances:
        found = []
        for start in range(0, len(observations), self.batch_size):
            views = list(views_at(self.rules, observations[start : start + self.batch_size]))
            prompts = [TextActor.prompt(it, self.name_combination) for it in views]
            answers = [verbs(it.answering) for it in views]
            given = call_users("the function of prompts", self.chances, prompts, answers)
            found.append(_checked_chances(given, len(prompts)))
            self.advance(len(prompts))
        return np.concatenate(found)


def _checked_chances(given: Any, count: int) -> Chances:
    with suppress(TypeError, ValueError):
        chances = np.array(given.tolist() if hasattr(given, "tolist") else given, np.float64)
        if chances.shape == (count,) and chances.min() >= 0 and chances.max() <= 1:
            return chances
    raise SmackdownError(
        f"the function of prompts returned {shown(given)}, not {count} chances from 0 to 1"
    )
