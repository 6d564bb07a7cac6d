"""Every setting of a training run, in one typed and validated object."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from smackdown_agents.storage import FORMAT_VERSION, check_version
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_env.rules import RULE_FIELDS, Rules
from smackdown_training.config_text import read_file, read_overrides
from smackdown_training.typed_numbers import read_real, read_whole

SELF, PAST = "self", "past"
MAX_ROLLOUT = 1 << 22


def _whole(value: Any) -> Any:
    return read_whole(value) if isinstance(value, str) else value


def _real(value: Any) -> Any:
    return read_real(value) if isinstance(value, str) else value


def _word(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _limit(value: Any) -> Any:
    return None if _word(value) in ("null", "none", "~") else _whole(value)


def _layers(value: Any) -> Any:
    if isinstance(value, str) and "," in value:
        raise ValueError("must be a list in brackets, such as [64, 64]")
    return [value] if isinstance(value, str) else value


def _weighted(value: Any) -> Any:
    """One name, a list of names with equal weights, or a mapping from name to weight."""
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | dict) or not all(isinstance(name, str) for name in names):
        raise ValueError("must be a name, a list of names, or a mapping from names to weights")
    weights = names if isinstance(names, dict) else dict.fromkeys(names, 1.0)
    if any(name.isdigit() and weight == "" for name, weight in weights.items()):
        raise ValueError("has a decimal comma: write weights as 0.5")
    mix = {name.lower() if name.lower() in (SELF, PAST) else name: w for name, w in weights.items()}
    if len(mix) < len(names):
        raise ValueError("names an opponent twice")
    return mix


Whole = Annotated[int, BeforeValidator(_whole)]
Real = Annotated[float, BeforeValidator(_real)]
Word = BeforeValidator(_word)


class Settings(BaseModel):
    """Build it with `make_settings`. The manual's table of settings is checked against it."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    format_version: Whole = FORMAT_VERSION

    rules: Annotated[str, Word] = "classic"
    num_players: Whole
    stake: Real
    penalty: Real
    max_rounds: Annotated[int | None, BeforeValidator(_limit)]
    on_tie: Annotated[str, Word]

    algorithm: Annotated[Literal["ppo", "a2c", "dqn"], Word] = "ppo"
    opponents: Annotated[dict[str, Annotated[Real, Field(gt=0)]], BeforeValidator(_weighted)] = (
        Field({SELF: 1.0}, min_length=1, max_length=64)
    )
    pool_size: Whole = Field(8, ge=1, le=64)
    pool_every: Whole = Field(500_000, ge=1)

    seed: Whole = Field(0, ge=0, lt=2**32)
    steps: Whole = Field(14_000_000, ge=1, le=10**12)
    tables: Whole = Field(4096, ge=2, le=1 << 18)
    rollout_steps: Whole = Field(8, ge=1)
    batch_size: Whole = Field(4096, ge=2, le=1 << 18)
    epochs: Whole = Field(1, ge=1, le=100)
    hidden: Annotated[list[Annotated[Whole, Field(ge=1, le=1024)]], BeforeValidator(_layers)] = (
        Field([32, 32], min_length=1, max_length=8)
    )
    learning_rate: Real = Field(0.015, gt=0, le=1)
    final_learning_rate: Real = Field(0.0, ge=0, le=1)
    entropy: Real = Field(0.1, ge=0, le=100)
    final_entropy: Real = Field(0.006, ge=0, le=100)
    gae_lambda: Real = Field(0.5, ge=0, le=1)
    clip_range: Real = Field(0.2, gt=0, le=10)
    exploration: Real = Field(0.5, ge=0, le=1)
    final_exploration: Real = Field(0.02, ge=0, le=1)
    replay_size: Whole = Field(250_000, ge=1, le=MAX_ROLLOUT)
    threads: Whole = Field(1, ge=1, le=256)

    reports: Whole = Field(12, ge=1, le=10_000)
    checkpoint_every: Whole = Field(2_000_000, ge=1)
    eval_deals: Whole = Field(400_000, ge=100, le=10**10)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        self.game  # noqa: B018 (the rules check themselves)
        if self.rollout > MAX_ROLLOUT:
            raise SmackdownError(
                f"tables * rollout_steps is {self.rollout:,}, over the limit of {MAX_ROLLOUT:,}"
            )
        return self

    @property
    def game(self) -> Rules:
        return Rules.preset(self.rules, **{name: getattr(self, name) for name in RULE_FIELDS})

    @property
    def rollout(self) -> int:
        """Steps between one update and the next."""
        return self.tables * self.rollout_steps

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(), sort_keys=False, allow_unicode=True)


def make_settings(*layers: Mapping[str, Any]) -> Settings:
    """The defaults, changed by each layer in turn."""
    data: dict[str, Any] = {}
    for layer in layers:
        if "rules" in layer:  # a later preset replaces what an earlier layer spelt out
            data = {key: v for key, v in data.items() if key not in ("penalty", "max_rounds")}
        data |= layer
    check_format(data)
    for key in data:
        if key not in Settings.model_fields:
            close = suggestion(key.rpartition(".")[2], Settings.model_fields)
            known = "" if close else f": the settings are {', '.join(Settings.model_fields)}"
            raise SmackdownError(f"unknown setting {shown(key)}{close}{known}")
    if isinstance(data.get("rules"), dict):
        raise SmackdownError(
            f"rules must be a preset's name: put {', '.join(RULE_FIELDS)} beside it, not under it"
        )
    preset = Rules.preset(data.get("rules", "classic"))
    try:
        return Settings(**{name: getattr(preset, name) for name in RULE_FIELDS} | data)
    except ValidationError as error:
        raise _one_line(error) from None


def check_format(data: Mapping[str, Any]) -> None:
    """A config that names no version is of the first."""
    version = str(data.get("format_version", 1))
    check_version(int(version) if version.isdecimal() else version, "the config")


def load_settings(config: Path | None, overrides: Iterable[str] = ()) -> Settings:
    return make_settings(read_file(config) if config else {}, read_overrides(overrides))


def _one_line(error: ValidationError) -> SmackdownError:
    first = error.errors()[0]
    problem = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if not first["loc"]:
        return SmackdownError(problem)
    name = ".".join(map(str, first["loc"]))
    return SmackdownError(f"setting {name} = {shown(first['input'])}: {problem}")
