"""A causal language model of Hugging Face's as an agent. Using one needs the `hf` extra."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from smackdown_agents.text import TextActor, TextPolicy, check_prompts
from smackdown_env.errors import shown, whole_number
from smackdown_env.game.choices import assorted_choices, views_at
from smackdown_env.game.rules import Rules, per_deal
from smackdown_env.policies.for_each_game import MadeForEach
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.storage import check_resume, digest, read_json, write_json

MOST_PROMPTS = 20_000  # for one game
_SMALL_SHARE = 0.5
_IF_DAMAGED = "delete it, and it will be made again"
CONVENTION = (
    "the prompt is the user's message in the model's chat template, or with none is followed by a "
    "line break; an answer is its word in square brackets; and the temperature is 1"
)


@dataclass(frozen=True)
class ModelReport:
    """What was asked, and of which model.

    Attributes:
        revision: the hub's commit, if it came from there.
        device: where its answers were worked out, which may have been before a resume.
        share: of the model's probability, how much its two answers hold: a mean over the prompts.
        base: the model under it, if it was loaded as an adapter.
        date: what its chat template was given as today's, if it asks.
        uncached: each prompt had to be run whole, which is several times the work.
    """

    name: str
    revision: str | None
    dtype: str
    device: str
    prompts: int
    share: float
    convention: str = CONVENTION
    base: str | None = None
    date: str | None = None
    uncached: bool = False

    def __str__(self) -> str:
        revision = f"revision {self.revision[:12]}" if self.revision else "no revision of the hub's"
        facts = [
            revision,
            self.base and f"an adapter on {self.base}",
            f"{self.dtype} on {self.device}",
            self.date and f"with the date fixed at {self.date}",
            "slowly, as it has no cache that agrees with whole prompts" if self.uncached else None,
        ]
        text = (
            f"{self.name} ({', '.join(filter(None, facts))}) gives the two answers "
            f"{self.share:.2g} of its probability, over {self.prompts:,} prompts"
        )
        if self.share >= _SMALL_SHARE:
            return text
        return (
            f"{text}. So its figures are exact for a model that is made to choose between the two "
            "at once, but say little of what it would write: an audit measures that"
        )


class LanguageModel(MadeForEach):
    """At each game it is a `TextPolicy`: it takes each answer with the chance that the model would
    write it, out of the chance of the two. The model is asked when it first meets a game, and its
    answers are kept, so make a new one of these whenever the weights have changed.

    Args:
        shorten: from our prompt to what the model is shown, if that is not the whole of it.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        *,
        name_combination: bool = True,
        most_prompts: int = MOST_PROMPTS,
        shorten: Callable[[str], str] | None = None,
        quiet: bool = False,
    ) -> None:
        from smackdown_agents.scoring import Scorer  # loads torch

        super().__init__(self._ask_about, self._check_size)
        self.name = getattr(model, "name_or_path", "") or "the language model"
        self.revision: str | None = None  # one that is in memory may have learnt since it came
        self.base: str | None = None
        self._scorer, self._shorten = Scorer(model, tokenizer), shorten
        self._name_combination, self._quiet = name_combination, quiet
        self._most = whole_number("most_prompts", most_prompts, 1)
        self._answers: dict[Rules, dict[str, list[float]]] = {}
        self._devices: dict[Rules, str] = {}
        self._folder: list[Path] = []  # one at most, in a list so that named copies share it

    def prompt(self, text: str) -> str | list[dict[str, str]]:
        """One of our prompts in the form that a trainer such as TRL's turns into the very tokens
        that are graded. Give it `template_options` as its `chat_template_kwargs`."""
        return self._scorer.as_given(self._shorten(text) if self._shorten else text)

    @property
    def template_options(self) -> dict[str, Any]:
        return dict(self._scorer.template_options)

    def _check_size(self, rules: Rules) -> None:
        check_prompts(rules, self._most)

    def _ask_about(self, rules: Rules) -> PlainPolicy:
        """Each prompt's position, its middle part, has the log of each answer's chance."""
        from scipy.special import expit

        stored, kept = self._kept(rules), self._file_of(rules)
        known = self._answers.setdefault(rules, dict(stored.get("answers", {})))
        device = stored.get("device", "an unrecorded device") if stored else self._scorer.device
        self._devices[rules] = device
        self._scorer.forget()  # so that the rounding does not depend on the games before

        def chances(prompts: list[str], answers: list[tuple[str, str]]) -> list[float]:
            pairs = zip(prompts, answers, strict=True)
            if new := {text: words for text, words in pairs if _position(text) not in known}:
                replies = [[f"[{word}]" for word in words] for words in new.values()]
                logs = self._scorer.log_chances([self.prompt(it) for it in new], replies)
                known.update(zip(map(_position, new), logs, strict=True))
            return [expit(known[_position(it)][0] - known[_position(it)][1]) for it in prompts]

        how: dict[str, Any] = {"name_combination": self._name_combination}
        how |= {"most_prompts": self._most, "quiet": self._quiet or bool(known)}
        policy = TextPolicy(rules, chances, **how)
        if kept:
            content = {"rules": rules.to_data(), "device": device, "answers": known}
            write_json(kept, "answers", content)
        policy.notes = (str(self.report([rules])),)
        return policy

    def report(self, games: Sequence[Rules]) -> ModelReport:
        """Of games that it has been asked about."""
        logs = [it for rules in games for it in self._answers[per_deal(rules)].values()]
        share = float(np.exp(logs).sum(axis=1).mean()) if logs else 1.0
        devices = " and ".join(sorted({self._devices[per_deal(rules)] for rules in games}))
        scorer = self._scorer
        return ModelReport(
            self.name,
            self.revision,
            scorer.dtype,
            devices,
            len(logs),
            share,
            base=self.base,
            date=scorer.date,
            uncached=scorer.cache_agrees is False,
        )

    # Keeping its answers on disk

    def keep_answers_in(self, folder: Path, resume: bool) -> None:
        """Each game's are written as it ends. To `resume` is to go on from those."""
        first = next(views_at(tiny := Rules.preset("tiny"), assorted_choices(tiny)))
        own = self._scorer.identity(self.prompt(TextActor.prompt(first, self._name_combination)))
        if (record := folder / "model.json").exists():
            stored = dict.fromkeys(own) | read_json(record, "answers", _IF_DAMAGED)
            check_resume(folder, f"model, {shown(stored.get('name'))}", stored, own, resume)
        else:
            (folder / "answers").mkdir(parents=True, exist_ok=True)
            write_json(record, "answers", {"name": self.name} | own)
        self._folder[:] = [folder / "answers"]

    def prompts_left(self, rules: Rules) -> int:
        known = self._answers.get(rules) or self._kept(rules).get("answers", {})
        return check_prompts(rules, self._most) - len(known)

    def _file_of(self, rules: Rules) -> Path | None:
        name = digest(json.dumps(rules.to_data()).encode())[:16]
        return self._folder[0] / f"{name}.json" if self._folder else None

    def _kept(self, rules: Rules) -> dict[str, Any]:
        path = self._file_of(rules)
        return read_json(path, "answers", _IF_DAMAGED) if path and path.exists() else {}


def _position(prompt: str) -> str:
    return prompt.split("\n\n")[1]
