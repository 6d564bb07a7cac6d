"""From the `algorithm` setting to a learner's class and its settings' class."""

from typing import Any

from smackdown_agents.extras import require_extra
from smackdown_agents.imports import imported, is_import
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_training.settings.base import Settings

_SB3_SETTINGS = (
    "smackdown_training.learners.sb3.settings:SB3Settings"  # reading them needs no torch
)

BUILT_IN = {
    "ppo": "smackdown_training.learners.sb3.learner:SB3Learner",
    "a2c": "smackdown_training.learners.sb3.learner:SB3Learner",
    "dqn": "smackdown_training.learners.sb3.learner:SB3Learner",
    "mmd": "smackdown_training.learners.mmd:MMD",
    "nfsp": "smackdown_training.learners.nfsp:NFSP",
    "psro": "smackdown_training.learners.psro:PSRO",
}


def algorithm_name(typed: object) -> str:
    name = str(typed).strip()
    if name.lower() in BUILT_IN:
        return name.lower()
    if not isinstance(typed, str) or not is_import(name):
        raise SmackdownError(
            f"unknown algorithm {shown(typed)}{suggestion(name, BUILT_IN)}: "
            f"use {', '.join(BUILT_IN)} or <module>:<Class>"
        )
    return name


def _is_sb3(algorithm: str) -> bool:
    return ".sb3." in BUILT_IN.get(algorithm, "")


def require_learner(algorithm: str) -> None:
    if _is_sb3(algorithm):
        require_extra("train", f"algorithm={algorithm}, unlike algorithm=mmd,")


def learner_class(algorithm: str) -> Any:
    require_learner(algorithm)
    found = imported(BUILT_IN.get(algorithm, algorithm), "algorithm")
    own = getattr(found, "Settings", None)
    if not (isinstance(found, type) and isinstance(own, type) and issubclass(own, Settings)):
        raise SmackdownError(
            f"{algorithm} must be a subclass of smackdown_training.Learner, "
            "and its Settings of smackdown_training.Settings"
        )
    return found


def settings_class(algorithm: str) -> type[Settings]:
    found: type[Settings] = (
        imported(_SB3_SETTINGS, "") if _is_sb3(algorithm) else learner_class(algorithm).Settings
    )
    return found
