"""The border with users' code. Every call of a policy, actor, learner or network crosses here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from smackdown_env.errors import SmackdownError, cause


class UsersCodeError(SmackdownError):
    """A user's own code raised an error, which is this one's `__cause__`."""


@contextmanager
def users_code(who: str) -> Iterator[None]:
    """An error in this block reaches the user as one line, which says where it was raised."""
    try:
        yield
    except (SmackdownError, MemoryError):
        raise
    except Exception as error:
        raise UsersCodeError(f"{who} raised {cause(error)}") from error


def call_users(who: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's function. It gets copies of our arrays, which it may change or keep."""
    copies = [it.copy() if isinstance(it, np.ndarray) else it for it in arguments]
    with users_code(who):
        return function(*copies)
