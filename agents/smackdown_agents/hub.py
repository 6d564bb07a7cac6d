"""`hf:NAME`: a language model from Hugging Face's hub or a folder. It needs the `hf` extra."""

import os
import re
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import cached_file, extract_commit_hash, logging

from smackdown_agents.language_model import LanguageModel
from smackdown_env.errors import SmackdownError, one_line


def load_from_hub(name: str) -> LanguageModel:
    """Only safetensors are read, and no code that comes with the model is run."""
    source, gpu = os.path.expanduser(name), torch.cuda.is_available()  # noqa: PTH111
    if not name or (name.startswith((".", "/", "~")) and not Path(source).is_dir()):
        raise SmackdownError(f"hf:{name} names no folder, and no model on the hub")
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # we tell of what matters, in one line
    try:
        revision = extract_commit_hash(cached_file(source, "config.json"), None)
        model, loaded = AutoModelForCausalLM.from_pretrained(
            source,
            revision=revision,
            use_safetensors=True,
            trust_remote_code=False,
            dtype="auto" if gpu else torch.float32,
            output_loading_info=True,
        )
        tokenizer = AutoTokenizer.from_pretrained(
            source, revision=revision, trust_remote_code=False
        )
    except Exception as error:  # the hub, its HTTP client and each format have errors of their own
        raise SmackdownError(f"cannot load hf:{name}: {_reason(error, source)}") from error
    finally:
        logging.set_verbosity(verbosity)
    if loaded["missing_keys"]:  # they would be random
        raise SmackdownError(
            f"hf:{name} is not a causal language model: it lacks some of the weights"
        )
    agent = LanguageModel(model.to("cuda" if gpu else "cpu"), tokenizer)
    agent.name, agent.revision = f"hf:{name}", revision
    return agent


def _reason(error: Exception, source: str) -> str:
    text = one_line(error)
    if "Unrecognized configuration class" in text:
        return "it is not a causal language model"
    if "custom code" in text:
        return "it needs code of its own, which we do not run: load it yourself, as a LanguageModel"
    if Path(source).is_dir():
        return text[:200]
    if re.search("couldn't connect|connection|offline|client has been closed", text.lower()):
        return "the hub cannot be reached, and the model is not in its cache here"
    if any(it in text for it in ("not a valid model identifier", "403", "404", "Repo id")):
        return "there is no such folder, and the hub has no such model that you may read"
    return text[:200]
