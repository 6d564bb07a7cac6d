"""Training, evaluation and the `smackdown` command. See also `.sb3` and `.matches`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from smackdown_training.evaluation.audit import Audit, audit
    from smackdown_training.evaluation.exploiter import LowerBound, exploit
    from smackdown_training.evaluation.regret import Regret, regret
    from smackdown_training.learners.interface import Learner
    from smackdown_training.learners.models.torch_model import module_policy
    from smackdown_training.learners.rollouts.collector import Choices, Collector
    from smackdown_training.runs.folder import Run
    from smackdown_training.runs.training import train
    from smackdown_training.settings.base import Settings

__all__ = [
    "Audit",
    "Choices",
    "Collector",
    "Learner",
    "LowerBound",
    "Regret",
    "Run",
    "Settings",
    "audit",
    "exploit",
    "module_policy",
    "regret",
    "train",
]

_HOMES = {
    "Regret": "evaluation.regret",
    "regret": "evaluation.regret",
    "Audit": "evaluation.audit",
    "audit": "evaluation.audit",
    "Choices": "learners.rollouts.collector",
    "Collector": "learners.rollouts.collector",
    "Learner": "learners.interface",
    "LowerBound": "evaluation.exploiter",
    "Run": "runs.folder",
    "Settings": "settings.base",
    "exploit": "evaluation.exploiter",
    "module_policy": "learners.models.torch_model",
    "train": "runs.training",
}


def __getattr__(name: str) -> Any:
    """These take a second to import, which `smackdown --help` should not wait for."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
