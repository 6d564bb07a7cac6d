"""The chance that a causal language model writes a reply. This module needs the `hf` extra.

The rules open every prompt, so their tokens' cache is used again and again, if that is first seen
to agree with whole sequences. A batch holds prompts of one length, so nothing is padded.
"""

import copy
import hashlib
import inspect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import PreTrainedModel

from smackdown_agents.text import is_reasoning
from smackdown_env.errors import SmackdownError

_AGREES = 1e-3  # in the log of a chance
_BATCH = 8  # prompts, each of which needs its own copy of the cache
_DATE = date(2024, 7, 26)  # the one that Llama 3's templates fall back on
# A template's options can only be data, so the function that reads them must be in the template.
_FIXING_THE_DATE = (
    "{% if fixed_date is defined %}{% macro strftime_now(format) %}"
    "{% set it = namespace(text=format) %}{% for code, value in fixed_date.items() %}"
    "{% set it.text = it.text.replace(code, value) %}{% endfor %}{{ it.text }}"
    "{% endmacro %}{% endif %}\n"
)

Prompt = str | list[dict[str, str]]
Tokens = tuple[int, ...]


class _Question(NamedTuple):
    given: Tokens
    replies: tuple[Tokens, ...]


class _InFloat32(torch.overrides.TorchFunctionMode):
    """Each operation gets float32 copies of its 16-bit tensors, so the model is not changed."""

    def __init__(self, device: str) -> None:
        super().__init__()
        self._device = device

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        def wide(it: Any) -> Any:
            narrow = torch.is_tensor(it) and it.dtype in (torch.bfloat16, torch.float16)
            return it.float() if narrow else it

        with torch.autocast(self._device, enabled=False):  # a trainer may have turned it on
            return func(*map(wide, args), **{key: wide(it) for key, it in (kwargs or {}).items()})


class Scorer:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        self.dtype, self.device = str(model.dtype).removeprefix("torch."), str(model.device)
        dating = _fix_the_date(tokenizer)
        self.date = _DATE.isoformat() if dating else None
        self.template_options = {"enable_thinking": False} | dating  # unused ones are ignored
        self._room = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        # A wrapper such as PEFT's passes on keywords that it does not name.
        inner = next((it for it in model.modules() if isinstance(it, PreTrainedModel)), model)
        takes = inspect.signature(inner.forward).parameters
        self._keeps_last = "logits_to_keep" in takes
        self._cache_name = "cache" if "cache" in takes else "past_key_values"  # by its version
        self.cache_agrees: bool | None = None
        self.forget()
        self._check_causal()

    def forget(self) -> None:
        """Drop the cache of the tokens that all prompts so far have opened with."""
        self._shared: Tokens | None = None
        self._shared_cache: Any = None

    def as_given(self, text: str) -> Prompt:
        return [{"role": "user", "content": text}] if self._tokenizer.chat_template else f"{text}\n"

    def tokens(self, prompt: Prompt, reply: str = "") -> list[int]:
        """Of the prompt, and the start of a reply, tokenised together."""
        tokenizer = self._tokenizer
        if isinstance(prompt, str):
            encoded = tokenizer(prompt + reply, return_special_tokens_mask=True)
            tokens, added = list(encoded["input_ids"]), list(encoded["special_tokens_mask"])
            while added and added.pop():  # BOS stays, but the text does not end here
                tokens.pop()
            return tokens
        text = tokenizer.apply_chat_template(
            prompt, tokenize=False, add_generation_prompt=True, **self.template_options
        )
        if is_reasoning(text.rpartition(prompt[-1]["content"])[2]):
            raise SmackdownError(
                "the model's template opens a block of reasoning, so it never answers at once and "
                "has no exact figure: serve it, and audit it as a chat: agent"
            )
        # A template has its own special tokens.
        return list(tokenizer(text + reply, add_special_tokens=False)["input_ids"])

    def log_chances(
        self, prompts: Sequence[Prompt], replies: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        """For each prompt and each of its two replies, of the tokens that follow the prompt's."""
        questions = [self._question(*it) for it in zip(prompts, replies, strict=True)]
        alike = defaultdict(list)
        for row, question in enumerate(questions):
            alike[len(question.given), question.replies].append(row)
        found = np.empty((len(questions), 2))
        with self._only_reading():
            if self.cache_agrees is None:
                self.cache_agrees = self._check_cache(questions[0])
            if self.cache_agrees:
                self._share(questions)
            for rows in alike.values():
                for start in range(0, len(rows), _BATCH):
                    batch = [questions[row] for row in rows[start : start + _BATCH]]
                    found[rows[start : start + _BATCH]] = (
                        self._from_cache(batch, len(self._shared or ()), self._shared_cache)
                        if self.cache_agrees
                        else self._from_wholes(batch)
                    )
        if np.isnan(found).any():
            raise SmackdownError(f"the model's scores in {self.dtype} are NaN")
        return list(found.tolist())

    def _question(self, prompt: Prompt, replies: Sequence[str]) -> _Question:
        alone, wholes = self.tokens(prompt), [tuple(self.tokens(prompt, it)) for it in replies]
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
        return _Question(wholes[0][:start], tuple(it[start:] for it in wholes))

    def _from_wholes(self, batch: Sequence[_Question]) -> NDArray[np.float64]:
        return self._scored([it.given for it in batch], batch[0].replies)

    def _from_cache(
        self, batch: Sequence[_Question], shared: int, cache: Any
    ) -> NDArray[np.float64]:
        """One pass over the rest of the prompts, and then a short one for each reply."""
        if cache is not None:
            cache = copy.deepcopy(cache)
            cache.reorder_cache(torch.zeros(len(batch), dtype=torch.long))  # a copy for each row
        if len(batch[0].given) > shared + 1:
            cache = self._cache_after([it.given[shared:-1] for it in batch], cache)
        return self._scored([it.given[-1:] for it in batch], batch[0].replies, cache)

    def _check_cache(self, question: _Question) -> bool:
        """In float32 whatever the dtype, since 16 bits round by as much as a wrong cache errs."""
        half = question.given[: len(question.given) // 2]
        try:
            with _InFloat32(self._model.device.type):
                cache = self._cache_after([half]) if half else None
                cached = self._from_cache([question] * 2, len(half), cache)
                return np.allclose(cached, self._from_wholes([question]), rtol=0, atol=_AGREES)
        except (AttributeError, LookupError, TypeError, ValueError, RuntimeError):
            return False  # it keeps no cache, or none that can be copied

    def _share(self, questions: Sequence[_Question]) -> None:
        """Keep a cache of the tokens that these prompts, and the earlier ones, all open with."""
        known = questions[0].given if self._shared is None else self._shared
        common = known[: _in_common(known, *(it.given[:-1] for it in questions))]
        if common != self._shared:
            self._shared_cache = self._cache_after([common]) if common else None
            self._shared = common

    def _cache_after(self, rows: Sequence[Tokens], cache: Any = None) -> Any:
        return self._run(rows, 1, cache, keep=True)[self._cache_name]

    def _scored(
        self, rows: Sequence[Tokens], replies: Sequence[Tokens], cache: Any = None
    ) -> NDArray[np.float64]:
        """The log of each reply's chance, after each row."""
        columns = []
        for reply in replies:
            own = copy.deepcopy(cache)  # a pass adds to the one that it is given
            scores = self._run([row + reply[:-1] for row in rows], len(reply), own).logits
            logs = scores[:, -len(reply) :].cpu().double().log_softmax(2)  # MPS has no float64
            columns.append(logs[:, range(len(reply)), list(reply)].sum(1).numpy())
        return np.column_stack(columns)

    def _run(
        self, rows: Sequence[Tokens], scored: int, cache: Any = None, keep: bool = False
    ) -> Any:
        """It has scores for at least the last so many tokens of each row."""
        options: dict[str, Any] = {"logits_to_keep": scored} if self._keeps_last else {}
        if cache is not None:
            options[self._cache_name] = cache
        inputs = torch.tensor(rows, device=self._model.device)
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
            one, other = (self._run([(0, 1, last)], 3).logits[0, -3:-1].float() for last in (2, 0))
        rounding = 100 * torch.finfo(self._model.dtype).eps * float(one.abs().max())
        if float((one - other).abs().max()) > min(rounding, 0.5):
            raise refusal

    def identity(self, sample: Prompt) -> dict[str, str]:
        """All that its answers depend on: the weights, their type, and a sample prompt's tokens."""
        digest = hashlib.sha256()
        for weights in self._model.parameters():
            digest.update(weights.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy())
        for part in self._model.modules():
            if hasattr(part, "base_layer"):  # how an adapter is applied is not among its weights
                settings = "scaling", "active_adapters", "disable_adapters"
                digest.update(repr([getattr(part, it, None) for it in settings]).encode())
        prompt = hashlib.sha256(str(self.tokens(sample)).encode()).hexdigest()[:16]
        return {"weights": digest.hexdigest()[:16], "dtype": self.dtype, "prompt": prompt}


def _fix_the_date(tokenizer: Any) -> dict[str, Any]:
    """If its template asks for today's date, add to it, and return the options under which it gets
    ours. Without them it is as it was."""
    template = tokenizer.get_chat_template() if tokenizer.chat_template else ""
    if "strftime_now" not in template:
        return {}
    template = template.removeprefix(_FIXING_THE_DATE)
    own, named = _FIXING_THE_DATE + template, isinstance(tokenizer.chat_template, dict)
    tokenizer.chat_template = tokenizer.chat_template | {"default": own} if named else own
    codes = re.findall(r"%-?[aAbBcCdDeFgGhHIjmMprRSTuUVwWxXyYzZ]", template)
    return {
        "fixed_date": {code: _DATE.strftime(code) for code in codes},
        "date_string": _DATE.strftime("%d %b %Y"),  # Llama's own option, for any copy of it
    }


def _in_common(*sequences: Sequence[int]) -> int:
    """How many tokens they all start with."""
    columns = zip(*sequences, strict=False)
    return sum(1 for _ in itertools.takewhile(lambda it: len(set(it)) == 1, columns))
