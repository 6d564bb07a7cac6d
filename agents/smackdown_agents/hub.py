"""`hf:NAME`: a language model from Hugging Face's hub or a folder. It needs the `hf` extra.

We find and read the weights ourselves. Left to do so, transformers would unpickle a file that a
config names, and would hide a base model's missing weights behind its adapter's.
"""

import dataclasses
import json
import os
import re
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from safetensors.torch import load_file
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig, AutoTokenizer
from transformers.utils import cached_file, extract_commit_hash, logging

from smackdown_agents.language_model import LanguageModel
from smackdown_env.errors import SmackdownError, one_line, shown

_DTYPES = ("float32", "bfloat16", "float16", "auto")
_ADAPTER, _ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
_TOKENIZER = ("tokenizer_config.json", "tokenizer.json", "chat_template.jinja")
# The settings under which PEFT rebuilds the model that was trained, from the two sets of weights
# alone. Other kinds of adapter read pickles or import modules that their config names, and other
# initialisations have changed the base in a way that loading does not repeat.
_PLAIN_LORA = {
    "peft_type": ("LORA",),
    "task_type": ("CAUSAL_LM", None),
    "init_lora_weights": (None, True, False, "gaussian", "eva", "orthogonal", "pissa", "olora"),
    "megatron_config": (None,),
}
_YOURSELF = "load it yourself, as a LanguageModel"


class _Source(NamedTuple):
    """A folder, or one commit on the hub."""

    name: str
    revision: str | None

    @classmethod
    def of(cls, name: str, revision: str | None = None) -> Self:
        path = os.path.expanduser(name)  # noqa: PTH111
        if name and Path(path).is_dir():
            return cls(path, None)
        if not name or name.startswith((".", "/", "~")):
            raise SmackdownError(f"{shown(name)} names no folder, and no model on the hub")
        try:
            source = cls(name, revision)
            config = source.find(_ADAPTER) or source.file("config.json")
        except Exception as error:  # the hub and its HTTP client have errors of their own
            raise SmackdownError(_why_not_on_hub(name, one_line(error, 2000))) from error
        return cls(name, extract_commit_hash(config, None))

    def file(self, name: str) -> str:
        return str(cached_file(self.name, name, revision=self.revision))

    def find(self, name: str) -> str | None:
        found: str | None = cached_file(
            self.name, name, revision=self.revision, _raise_exceptions_for_missing_entries=False
        )
        return found

    def __str__(self) -> str:
        return f"{self.name} at revision {self.revision[:12]}" if self.revision else self.name


def load_from_hub(spec: str) -> LanguageModel:
    """From `NAME,dtype=bfloat16,device=cuda:1`. Only safetensors are read, and no code that comes
    with the model is run."""
    name, revision, dtype, device = _read_spec(spec)
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # we tell of what matters, in one line
    try:
        source = _Source.of(name, revision)
        if revision and not source.revision:
            raise SmackdownError("it is a folder, and only a model on the hub has revisions")
        adapter = _adapter_config(source)
        base = _base_of(source, adapter) if adapter else source
        config = AutoConfig.from_pretrained(
            base.name, revision=base.revision, trust_remote_code=False
        )
        model = _causal_model(base, config, dtype)
        model = (_adapted(model, source) if adapter else model).to(device)
        words = source if any(map(source.find, _TOKENIZER)) else base
        tokenizer = AutoTokenizer.from_pretrained(
            words.name, revision=words.revision, config=config, trust_remote_code=False
        )
    except Exception as error:  # each library and each format has errors of its own
        raise SmackdownError(f"cannot load hf:{name}: {_reason(error)}") from error
    finally:
        logging.set_verbosity(verbosity)
    agent = LanguageModel(model, tokenizer)
    agent.name, agent.revision = f"hf:{spec}", source.revision
    agent.base = str(base) if adapter else None
    return agent


def _read_spec(spec: str) -> tuple[str, str | None, str, str]:
    """The name, revision, dtype and device. A folder's own name may have commas in it."""
    name, options = spec, {}
    while "," in name and not os.path.isdir(os.path.expanduser(name)):  # noqa: PTH111, PTH112
        name, _, option = (part.strip() for part in name.rpartition(","))
        key, _, value = (part.strip() for part in option.partition("="))
        key, value = key.lower(), value if key.lower() == "revision" else value.lower()
        known = {"device": True, "revision": bool(value), "dtype": value in _DTYPES}
        if key in options or not known.get(key):
            raise SmackdownError(
                f"{shown(option)} is not an option of an hf: agent: give each of dtype "
                f"({', '.join(_DTYPES)}), device and revision at most once, as in "
                "hf:NAME,dtype=bfloat16"
            )
        options[key] = value
    device = options.get("device", "cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.zeros(1, device=device).item()
    except Exception:  # each kind of device fails in its own way
        raise SmackdownError(f"torch finds no device {shown(device)} here") from None
    dtype = options.get("dtype", "auto" if device.startswith("cuda") else "float32")
    return name, options.get("revision"), dtype, device


def _causal_model(source: _Source, config: Any, dtype: str) -> Any:
    if type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
        raise SmackdownError("it is not a causal language model")
    if "_implementation" in str(config.to_dict().get("per_layer_config")):
        raise SmackdownError("its config chooses the code of a layer, which we do not allow")
    weights: dict[str, torch.Tensor] = {}
    for name in _weight_files(source, getattr(config, "transformers_weights", None)):
        if not name.endswith(".safetensors"):
            raise SmackdownError(f"only safetensors are read, and it names {shown(name)}")
        weights |= load_file(source.file(name))
    kind = MODEL_FOR_CAUSAL_LM_MAPPING[type(config)]
    if kind.config_class == config.sub_configs.get("text_config"):  # it reads pictures as well
        whole, config = config, config.get_text_config()
        if quantization := getattr(whole, "quantization_config", None):
            config.quantization_config = quantization
    with ExitStack() as afterwards:
        if logging.is_progress_bar_enabled():  # so that a refusal is the only line
            logging.disable_progress_bar()
            afterwards.callback(logging.enable_progress_bar)
        model, loaded = kind.from_pretrained(
            None,
            config=config,
            state_dict=weights,
            dtype=dtype,
            attn_implementation=None,  # the default, as a config's choice may be code on the hub
            experts_implementation=None,
            ignore_mismatched_sizes=True,  # so that we can name one
            output_loading_info=True,
        )
    if lacking := [*loaded["missing_keys"], *(it[0] for it in loaded["mismatched_keys"])]:
        raise SmackdownError(  # they would be random
            f"{source.name} is not a causal language model with all its weights: {min(lacking)} "
            "is missing, or has the wrong shape"
        )
    return model


def _weight_files(source: _Source, named: str | None) -> list[str]:
    if named and not named.endswith(".index.json"):
        return [named]
    if not named and source.find("model.safetensors"):
        return ["model.safetensors"]
    if index := source.find(named or "model.safetensors.index.json"):
        return sorted(set(json.loads(Path(index).read_bytes())["weight_map"].values()))
    raise SmackdownError(f"only safetensors are read, and {source.name} has no model.safetensors")


def _adapter_config(source: _Source) -> dict[str, Any] | None:
    """If it has an adapter, which must then be one that we can load."""
    found = source.find(_ADAPTER), source.find(_ADAPTER_WEIGHTS)
    if not found[0]:
        if found[1] or source.find("adapter_model.bin"):
            raise SmackdownError(f"it has an adapter's weights, but no {_ADAPTER}")
        return None
    from peft import LoraConfig  # which takes seconds

    config = dict(json.loads(Path(found[0]).read_bytes()))
    for key, allowed in _PLAIN_LORA.items():
        if config.get(key) not in allowed:
            raise SmackdownError(f"its adapter has {key}={shown(config.get(key))}: {_YOURSELF}")
    known = {field.name for field in dataclasses.fields(LoraConfig)}
    if unknown := [key for key, value in config.items() if value and key not in known]:
        raise SmackdownError(f"its adapter sets {shown(unknown[0])}, which this peft would ignore")
    if not found[1]:
        raise SmackdownError(f"only safetensors are read, and it has no {_ADAPTER_WEIGHTS}")
    return config


def _base_of(source: _Source, adapter: dict[str, Any]) -> _Source:
    """As in transformers: the model in the adapter's own folder, or else the one that it names."""
    folder = Path(source.name)
    beside = [*folder.glob("*.safetensors"), *folder.glob("pytorch_model*")]
    if (folder / "config.json").exists() and beside != [folder / _ADAPTER_WEIGHTS]:
        return source
    name = adapter.get("base_model_name_or_path") or ""
    # A relative path may be from the current folder, or from the one that holds the adapter.
    if folder.is_dir() and name and (sibling := folder.resolve().parent / name).is_dir():
        if Path(name).is_dir() and not sibling.samefile(name):
            raise SmackdownError(
                f"its base could be {sibling} or ./{name}: write the whole path in {_ADAPTER}"
            )
        name = str(sibling)
    try:
        base = _Source.of(name, adapter.get("revision"))
    except SmackdownError as error:
        raise SmackdownError(f"its base_model_name_or_path is not found: {error}") from error
    if base != source and base.find(_ADAPTER):
        raise SmackdownError(f"its base, {base.name}, has an adapter of its own: {_YOURSELF}")
    return base


def _adapted(model: Any, source: _Source) -> Any:
    from peft import PeftModel

    folder = Path(source.file(_ADAPTER_WEIGHTS)).parent  # PEFT reads that file before any other
    try:
        with warnings.catch_warnings(action="ignore"):  # they are advice on training
            return PeftModel.from_pretrained(
                model, folder, strict_adapter_check="error", torch_device="cpu"
            )
    except (KeyError, RuntimeError, ValueError) as error:
        raise SmackdownError(
            f"its adapter lacks weights, or does not fit its base: {one_line(error, 200)}"
        ) from error


def _reason(error: Exception) -> str:
    text = one_line(error)
    if "custom code" in text:
        return f"it needs code of its own, which we do not run: {_YOURSELF}"
    return text if isinstance(error, SmackdownError) else text[:200]


def _why_not_on_hub(name: str, text: str) -> str:
    if re.search("couldn't connect|connection|offline|client has been closed", text.lower()):
        return f"the hub cannot be reached, and {name} is not in its cache here"
    if any(it in text for it in ("not a valid model identifier", "403", "404", "Repo id")):
        return f"there is no folder {name}, and the hub has no such model that you may read"
    return text[:200]
