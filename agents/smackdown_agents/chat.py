"""A model behind any server that speaks OpenAI's chat API. This module needs the `chat` extra."""

import os

import openai

from smackdown_env.errors import SmackdownError


class Chat:
    """A function from a prompt to the model's reply. The `openai` package does the retries."""

    def __init__(self, model: str) -> None:
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not model or not (self._key or os.environ.get("OPENAI_BASE_URL")):
            raise SmackdownError(
                "chat:MODEL needs a model's name, and OPENAI_BASE_URL or OPENAI_API_KEY to be set"
            )
        self._model = self.__qualname__ = model  # an audit's log knows a function by that
        self._client = openai.OpenAI(api_key=self._key or "none")  # local servers need no key

    def __call__(self, prompt: str) -> str:
        try:
            answer = self._client.chat.completions.create(
                model=self._model, messages=[{"role": "user", "content": prompt}]
            )
        except openai.APIConnectionError as error:
            raise self._failure(f"does not answer at OPENAI_BASE_URL: {error}") from None
        except (openai.OpenAIError, ValueError) as error:
            raise self._failure(f"gave an error: {error}") from None
        first = (getattr(answer, "choices", None) or [None])[0]
        if first and first.finish_reason == "length":
            raise self._failure("cut its reply off: raise its limit on tokens")
        if not (first and first.message and (first.message.content or "").strip()):
            raise self._failure("gave an empty reply")
        return self._without_key(first.message.content)

    def _failure(self, what: str) -> SmackdownError:
        line = " ".join(self._without_key(what).split())[:300]
        return SmackdownError(f"the server of {self._model} {line}")

    def _without_key(self, text: str) -> str:
        """A server may quote the key back. A short one, such as 'none', is only a placeholder."""
        return text.replace(self._key, "<the key>") if len(self._key) > 7 else text
