"""A model behind any server that speaks OpenAI's chat API. This module needs the `chat` extra."""

import copy
import os
import random
import time
import warnings
from functools import cached_property
from typing import Any, Self

import numpy as np
import openai

from smackdown_agents.text import NoReplyError, TextActor, text_in
from smackdown_env.errors import SmackdownError, shown
from smackdown_env.policies.actor import Sampler

_OPTIONS = {
    "temperature": float,
    "top_p": float,
    "max_tokens": int,
    "max_completion_tokens": int,
    "seed": int,
    "timeout": float,
    "name_combination": int,
}
_WAITS = (1, 2, 4, 8, 15, 30, 60, 60, 60, 60)  # seconds before each retry: five minutes in all
_PASSING_TROUBLE = (408, 409, 429, 500, 502, 503, 504, 529)
_FINISHED = (None, "stop", "eos", "eos_token", "end_turn", "stop_sequence")


class _BusyError(SmackdownError):
    """A fault that may pass. `wait` is what the server asked for, in seconds."""

    def __init__(self, what: str, wait: float | None = None) -> None:
        super().__init__(what)
        self.wait = wait


class Chat:
    """A function from a prompt to the model's reply, from `MODEL,temperature=0.7,...`.

    Attributes:
        address: the server's, without any password in it.
        sampling: what is sent with each prompt. The server's own defaults fill in the rest.
    """

    def __init__(self, spec: str) -> None:
        self._model, *options = (part.strip() for part in spec.split(","))
        if not self._model or not os.environ.get("OPENAI_BASE_URL", "").strip():
            raise SmackdownError(
                "chat:MODEL needs a model's name, and the server's address in OPENAI_BASE_URL"
            )
        self.__qualname__ = self._model  # an audit's log knows a function by that
        self.sampling = _read_options(options)
        self._timeout = self.sampling.pop("timeout", 600)
        self.name_combination = bool(self.sampling.pop("name_combination", 1))
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._client = openai.OpenAI(
            base_url=os.environ["OPENAI_BASE_URL"].strip(),
            api_key=self._key or "none",  # local servers need no key
            timeout=self._timeout,
            max_retries=0,  # its own are over in seconds, and hide their cause
        )
        self.address = str(self._client.base_url.copy_with(userinfo=b"", query=None))
        self._has_answered = False

    @cached_property
    def identity(self) -> dict[str, Any]:
        """A server with one model may ignore the name, so we ask it what it serves."""
        try:
            served = {it.id: getattr(it, "root", it.id) for it in self._client.models.list()}
        except (openai.OpenAIError, ValueError, TypeError, AttributeError):
            served = {}
        names = self._model, f"{self._model}:latest"  # Ollama adds that tag
        which = [served[it] for it in names if it in served][:1] or sorted(served.values())[:20]
        return {"model": self._model, "served model": which or None, "sampling": self.sampling}

    def __call__(self, prompt: str, luck: float | None = None) -> str:
        """`luck`, from 0 to 1, is this request's own. With one seed for them all, a model would
        give the same reply to a prompt each time, and so be another policy."""
        sampling = dict(self.sampling)
        if "seed" in sampling:
            own = int((random.random() if luck is None else luck) * 2**53)
            sampling["seed"] = int(np.random.default_rng([sampling["seed"], own]).integers(2**31))
        for wait in _WAITS:
            try:
                return self._text_of(self._answer_to(prompt, sampling))
            except _BusyError as busy:
                warnings.warn(f"{busy}; trying again", stacklevel=1)
                time.sleep(wait if busy.wait is None else busy.wait)
        return self._text_of(self._answer_to(prompt, sampling))

    def _answer_to(self, prompt: str, sampling: dict[str, Any]) -> Any:
        messages: Any = [{"role": "user", "content": prompt}]
        try:
            answer = self._client.chat.completions.create(
                model=self._model, messages=messages, **sampling
            )
        except openai.APITimeoutError:
            raise NoReplyError(f"the model took longer than timeout={self._timeout:g}") from None
        except openai.APIConnectionError:
            if self._has_answered:
                raise _BusyError(self._about_the_server("has stopped answering")) from None
            raise SmackdownError(self._about_the_server("does not answer")) from None
        except openai.APIStatusError as error:
            asked = error.response.headers.get("retry-after", "")
            wait = min(int(asked), 300) if asked.isdecimal() else None
            raise self._failure(error.status_code, error.body, wait) from None
        except (openai.OpenAIError, ValueError) as error:
            raise self._failure(None, error) from None
        self._has_answered = True
        if fault := getattr(answer, "error", None):  # some gateways send it with a status of 200
            raise self._failure(fault.get("code") if isinstance(fault, dict) else None, fault)
        return answer

    def _failure(self, status: Any, fault: Any, wait: float | None = None) -> Exception:
        what = f"gave an error: {status or ''} {fault}"
        if str(status) in map(str, _PASSING_TROUBLE) and "insufficient_quota" not in what:
            return _BusyError(self._about_the_server(what), wait)
        return SmackdownError(self._about_the_server(what))

    def _text_of(self, answer: Any) -> str:
        if not getattr(answer, "choices", None):
            raise SmackdownError(self._about_the_server("gave something that is no chat reply"))
        ending, message = answer.choices[0].finish_reason, answer.choices[0].message
        if ending == "length":
            raise NoReplyError("the server cut it off: raise max_tokens or max_completion_tokens")
        if ending not in _FINISHED:
            raise NoReplyError(f"the server ended it with {shown(ending)}")
        if getattr(message, "refusal", None):
            raise NoReplyError("the model refused to answer")
        if not (text := text_in(getattr(message, "content", None))).strip():
            reasoned = any(getattr(message, it, None) for it in ("reasoning", "reasoning_content"))
            raise NoReplyError("it had reasoning, but no answer" if reasoned else "it was empty")
        return self._without_key(text)

    def _about_the_server(self, what: str) -> str:
        line = " ".join(self._without_key(what).split())[:300]
        return f"the server of {self._model}, at {self.address}, {line}"

    def _without_key(self, text: str) -> str:
        """A server may quote the key back. A short one, such as 'none', is only a placeholder."""
        return text.replace(self._key, "<the key>") if len(self._key) > 7 else text


class ChatActor(TextActor, Sampler):
    """The seed of a match or an audit fixes the luck of each of its requests."""

    def __init__(self, chat: Chat) -> None:
        TextActor.__init__(self, chat, name_combination=chat.name_combination)
        Sampler.__init__(self)
        self._chat = chat

    def reply_to(self, prompt: str) -> str:
        return self._chat(prompt, next(self.coins))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """It keeps nothing from one choice to the next, but for the counts that copies share."""
        return copy.copy(self)


def _read_options(options: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for option in options:
        name, _, text = (part.strip().lower() for part in option.partition("="))
        try:
            number = _OPTIONS[name](text)
        except (KeyError, ValueError):
            number = -1
        if name in found or not 0 <= number < 1e18:
            raise SmackdownError(
                f"{shown(option)} is not an option of a chat: agent: give each of "
                f"{', '.join(_OPTIONS)} at most once, as in chat:MODEL,temperature=0.7"
            )
        found[name] = number
    return found
