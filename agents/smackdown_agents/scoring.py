"""The chance that a causal language model writes a reply. This module needs the `hf` extra.

Nothing is padded. The rules open every prompt, so their tokens' cache is used again and again, if
that is first seen to agree with whole single sequences.
"""

import copy
import hashlib
import inspect
import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from smackdown_agents.text import is_reasoning
from smackdown_env.errors import SmackdownError

_AGREES = 1e-3  # in the log of a chance

Prompt = str | list[dict[str, str]]
Tokens = list[int]


class Scorer:
    TEMPLATE_OPTIONS = {"enable_thinking": False}  # a template that has no such switch ignores it

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        self.dtype = str(model.dtype).removeprefix("torch.")
        self._room = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        takes = inspect.signature(model.forward).parameters
        self._keeps_last = "logits_to_keep" in takes
        self._cache_name = "cache" if "cache" in takes else "past_key_values"  # by its version
        self._cache_agrees: bool | None = None
        self._last: Tokens = []
        self._shared: tuple[Tokens, Any] = [], None
        self._check_causal()

    def as_given(self, text: str) -> Prompt:
        return [{"role": "user", "content": text}] if self._tokenizer.chat_template else f"{text}\n"

    def tokens(self, prompt: Prompt, reply: str = "") -> Tokens:
        """Of the prompt, and the start of a reply, tokenised together."""
        tokenizer = self._tokenizer
        if isinstance(prompt, str):
            encoded = tokenizer(prompt + reply, return_special_tokens_mask=True)
            tokens, added = list(encoded["input_ids"]), list(encoded["special_tokens_mask"])
            while added and added.pop():  # a first token stays, but the text does not end here
                tokens.pop()
            return tokens
        text = tokenizer.apply_chat_template(
            prompt, tokenize=False, add_generation_prompt=True, **self.TEMPLATE_OPTIONS
        )
        if is_reasoning(text.rpartition(prompt[-1]["content"])[2]):
            raise SmackdownError(
                "the model's template opens a block of reasoning, so it never answers at once and "
                "has no exact figure: serve it, and audit it as a chat: agent"
            )
        # A template has its own special tokens.
        return list(tokenizer(text + reply, add_special_tokens=False)["input_ids"])

    def log_chances(self, prompt: Prompt, replies: Sequence[str]) -> list[float]:
        """For each reply, of the tokens that follow the prompt's."""
        alone, wholes = self.tokens(prompt), [self.tokens(prompt, it) for it in replies]
        if self._room and (longest := max(map(len, wholes))) > self._room:
            raise SmackdownError(
                f"a prompt and its answer take {longest:,} tokens, and the model has room for "
                f"{self._room:,}"
            )
        if wholes[0] == wholes[1]:
            raise SmackdownError(
                f"the model's tokenizer cannot tell {replies[0]} from {replies[1]}"
            )
        start = _in_common(alone, *wholes)  # the prompt's last token may merge with a reply's first
        with self._only_reading():
            if self._cache_agrees is False:
                return self._one_by_one(wholes, start)
            self._share_with_last(alone[: start - 1])
            if self._cache_agrees:
                return self._from_cache(wholes, start)
            plain = self._one_by_one(wholes, start)
            if self._shared[0]:
                self._cache_agrees = self._cache_gives(plain, wholes, start)
            return plain

    def _one_by_one(self, wholes: Sequence[Tokens], start: int) -> list[float]:
        return [self._log_chance(whole[:-1], whole[start:]) for whole in wholes]

    def _from_cache(self, wholes: Sequence[Tokens], start: int) -> list[float]:
        """One pass over the rest of the prompt, and then a short one for each reply."""
        shared, cache = self._shared
        if rest := wholes[0][len(shared) : start - 1]:
            cache = self._run(rest, 1, cache, keep=True)[self._cache_name]
        return [self._log_chance(it[start - 1 : -1], it[start:], cache) for it in wholes]

    def _cache_gives(self, plain: list[float], wholes: Sequence[Tokens], start: int) -> bool:
        try:
            return bool(np.allclose(self._from_cache(wholes, start), plain, rtol=0, atol=_AGREES))
        except (AttributeError, KeyError, TypeError, ValueError, RuntimeError):  # it keeps no cache
            return False

    def _share_with_last(self, tokens: Tokens) -> None:
        """Keep a cache of the tokens that this prompt shares with the last, if the one that we have
        does not fit it, or is much shorter."""
        common, have = tokens[: _in_common(tokens, self._last)], self._shared[0]
        self._last = tokens
        if tokens[: len(have)] != have or len(common) > 2 * len(have):
            cache = self._run(common, 1, keep=True).get(self._cache_name) if common else None
            self._shared = (common, cache) if cache is not None else ([], None)

    def _log_chance(self, given: Tokens, reply: Tokens, cache: Any = None) -> float:
        scores = self._run(given, len(reply), cache).logits[0, -len(reply) :]
        return float(scores.double().log_softmax(1)[range(len(reply)), reply].sum())

    def _run(self, tokens: Tokens, scored: int, cache: Any = None, keep: bool = False) -> Any:
        """It has scores for at least the last so many tokens."""
        options: dict[str, Any] = {"logits_to_keep": scored} if self._keeps_last else {}
        if cache is not None:
            options[self._cache_name] = copy.deepcopy(cache)  # a pass adds to the one it is given
        inputs = torch.tensor([tokens], device=self._model.device)
        return self._model(input_ids=inputs, use_cache=keep or cache is not None, **options)

    @contextmanager
    def _only_reading(self) -> Iterator[None]:
        """With no dropout. A model that is being trained is left as it was."""
        modes = [(part, part.training) for part in self._model.modules()]
        self._model.eval()
        try:
            with torch.no_grad():
                yield
        finally:
            for part, training in modes:
                part.training = training

    def _check_causal(self) -> None:
        """A later token must change no earlier score."""
        refusal = SmackdownError(
            "the model is not a causal language model, which scores each next token"
        )
        if self._model.config.is_encoder_decoder or self._model.get_output_embeddings() is None:
            raise refusal
        with self._only_reading():
            one, other = (self._run([0, 1, last], 3).logits[0, :2].float() for last in (2, 0))
        rounding = 100 * torch.finfo(self._model.dtype).eps * float(one.abs().max())
        if float((one - other).abs().max()) > min(rounding, 0.5):
            raise refusal

    def identity(self, sample: Prompt) -> dict[str, str]:
        """All that its answers depend on: the weights, their type, and a sample prompt's tokens."""
        digest = hashlib.sha256()
        for weights in self._model.parameters():
            digest.update(weights.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy())
        prompt = hashlib.sha256(str(self.tokens(sample)).encode()).hexdigest()[:16]
        return {"weights": digest.hexdigest()[:16], "dtype": self.dtype, "prompt": prompt}


def _in_common(*sequences: Tokens) -> int:
    """How many tokens they all start with."""
    columns = zip(*sequences, strict=False)
    return sum(1 for _ in itertools.takewhile(lambda it: len(set(it)) == 1, columns))
