"""The user's own code, named as `module:name`."""

import importlib
import operator
from typing import Any

from smackdown_env.errors import SmackdownError
from smackdown_env.policies.border import users_code

_GIVEN: dict[str, Any] = {}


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
