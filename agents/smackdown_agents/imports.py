"""Code that may not be there: our optional parts, and the user's own, named as `module:name`."""

import importlib
import operator
import re
from importlib import metadata
from typing import Any

from smackdown_env.errors import SmackdownError
from smackdown_env.policies.border import users_code

_GIVEN: dict[str, Any] = {}


def require_extra(extra: str, purpose: str) -> None:
    """Stop with the install command if any package of this extra is missing."""
    needs = [line.partition(";") for line in metadata.requires("smackdown") or []]
    wanted = [need.strip() for need, _, marker in needs if f'extra == "{extra}"' in marker]
    try:
        for need in wanted:
            metadata.version(re.split(r"[^\w.-]", need)[0])
    except metadata.PackageNotFoundError:
        quoted = " ".join(f'"{need}"' for need in wanted)  # as every shell reads it
        raise SmackdownError(
            f'{purpose} needs the {extra} extra. In a clone, run: pip install ".[{extra}]" '
            f"-c constraints.txt   Elsewhere: pip install {quoted}"
        ) from None


def is_import(spec: str) -> bool:
    module, colon, name = spec.strip().partition(":")
    return bool(colon) and all(part.isidentifier() for part in f"{module}.{name}".split("."))


def spec_of(given: Any) -> str:
    """The name of a class or a function. In this process it is found even if no import would."""
    name = getattr(given, "__qualname__", type(given).__name__).replace("<", "").replace(">", "")
    spec = f"{given.__module__}:{name}"
    _GIVEN[spec] = given
    return spec


def imported(spec: str, what: str) -> Any:
    if spec in _GIVEN:
        return _GIVEN[spec]
    module, _, name = spec.strip().partition(":")
    with users_code(f"importing {module}"):
        try:
            found = importlib.import_module(module)
        except (ModuleNotFoundError, SyntaxError) as error:
            raise SmackdownError(f"cannot load the {what} {module}:{name}: {error}") from error
    try:
        return operator.attrgetter(name)(found)
    except AttributeError as error:
        raise SmackdownError(f"cannot load the {what} {module}:{name}: {error}") from error
