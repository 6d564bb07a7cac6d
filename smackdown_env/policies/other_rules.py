"""A policy at a table whose rules it was not made for: how it plays, and what its user is told."""

import re
import warnings

from smackdown_env.errors import SmackdownError
from smackdown_env.game.observation import (
    OBSERVATION_SIZE,
    Observations,
    assorted_choices,
    observation_size,
)
from smackdown_env.game.rules import Rules, describe_game, resolve_rules, same_game
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.answers import Chances, checked_answer
from smackdown_env.policies.border import UsersCodeError
from smackdown_env.policies.policy import (
    BuiltInPolicy,
    Policy,
    Symmetrised,
    check_policy,
    is_symmetric,
    series_of,
)

_AT_OTHER_SIZE = {
    OBSERVATION_SIZE: "Knowing no wager, it never bluffs, and calls with any combination",
    OBSERVATION_SIZE + 1: "Expecting a wager, it declares as it would bet, where it may",
}
# How NumPy, torch, JAX and scikit-learn complain of an array's shape.
_SHAPE_ERRORS = ValueError, IndexError, RuntimeError, TypeError
_SHAPE_WORDS = re.compile(r"shape|dimension|\bsize\b|broadcast|features")


class OtherSize(BuiltInPolicy):
    """A user's function that takes only observations of `size`, where the game's have another."""

    pure = False

    def __init__(self, function: Policy, size: int) -> None:
        self.function, self.size, self.symmetric = function, size, is_symmetric(function)
        self.name = f"the policy, which fails unless it gets {size} numbers,"

    def declaring(self, observations: Observations) -> Chances:
        return checked_answer(self.function, observations)


def seated(policy: object, rules: Rules, remembering: bool = False) -> Policy:
    """The policy, ready to play `rules`, with a warning if it was made for others, or if it was
    made for series and this seat is not one that is `remembering`."""
    ready = fitted(check_policy(policy), rules)
    if series_of(ready) and not remembering:
        name = ready.name if isinstance(ready, BuiltInPolicy) else "the policy"
        warnings.warn(
            f"{name} is for series, and plays each deal here as a first one", stacklevel=4
        )
    noted = ready.noted_for if isinstance(ready, BuiltInPolicy) else None
    if not (noted and same_game(noted, rules)) and (note := other_rules_note(ready, rules)):
        warnings.warn(note, stacklevel=4)
    return ready


def fitted(policy: Policy, rules: Rules) -> Policy:
    """The policy itself, unless it is a user's function that takes only the other size.

    A function cannot say what it was made for. It counts as made for the other size only if it
    fails with a shape error at every position tried, and answers at the other size. Any other
    error is left to reach the user, when play comes to it.
    """
    if isinstance(policy, Symmetrised):
        inner = fitted(policy.policy, rules)
        return policy if inner is policy.policy else Symmetrised(inner)
    if (
        isinstance(policy, BuiltInPolicy)
        or series_of(policy)
        or not callable(policy)
        or is_actor(policy)
    ):
        return policy
    positions = assorted_choices(rules)
    if not all(_fails_on_shape(policy, positions[[at, at]]) for at in range(len(positions))):
        return policy
    other_rules = resolve_rules(rules, wager=0 if rules.wager else 1)
    try:
        checked_answer(policy, assorted_choices(other_rules))
    except SmackdownError:
        return policy
    return OtherSize(policy, observation_size(other_rules))


def _fails_on_shape(policy: Policy, observations: Observations) -> bool:
    try:
        checked_answer(policy, observations)
    except SmackdownError as error:
        raised = error.__cause__ if isinstance(error, UsersCodeError) else None
        return isinstance(raised, _SHAPE_ERRORS) and bool(_SHAPE_WORDS.search(str(raised)))
    return False


def other_rules_note(policy: Policy, rules: Rules) -> str | None:
    """What a user should know if `policy` was not made for `rules`."""
    if not isinstance(policy, BuiltInPolicy):
        return None
    playing = f"playing {describe_game(rules)}"
    how = _AT_OTHER_SIZE.get(policy.size or 0) if policy.size != observation_size(rules) else None
    if policy.made_for and not same_game(policy.made_for, rules):
        note = f"{policy.name} was made for {describe_game(policy.made_for)}, and is {playing}"
        return f"{note}. {how}" if how else note
    return how and f"{policy.name} is {playing}. {how}"
