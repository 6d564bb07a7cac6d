"""The learners that `algorithm` can name, and the settings of each."""

from typing import Any

from smackdown_agents.imports import imported, is_import, require_extra
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_training.settings.base import Settings

_SB3 = ("ppo", "a2c", "dqn")
BUILT_IN = dict.fromkeys(_SB3, "smackdown_training.learners.sb3.learner:SB3Learner") | {
    "mmd": "smackdown_training.learners.mmd:MMD",
    "nfsp": "smackdown_training.learners.nfsp:NFSP",
    "psro": "smackdown_training.learners.psro:PSRO",
    "ed": "smackdown_training.learners.ed:ED",
}


def check_some_learner_has(key: str, kind: type[Settings]) -> None:
    if not any(key in settings_class(name).model_fields for name in BUILT_IN):
        close = suggestion(key.rpartition(".")[2], kind.model_fields)
        known = "" if close else f": the settings are {', '.join(kind.model_fields)}"
        raise SmackdownError(f"unknown setting {shown(key)}{close}{known}")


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


def require_learner(algorithm: str) -> None:
    if algorithm in (*_SB3, "ed"):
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


def settings_class(algorithm: str) -> Any:
    if algorithm in _SB3:  # their settings can be read without torch
        return imported("smackdown_training.learners.sb3.settings:SB3Settings", "settings")
    if algorithm == "ed":
        return imported("smackdown_training.learners.ed:EDSettings", "settings")
    return learner_class(algorithm).Settings
