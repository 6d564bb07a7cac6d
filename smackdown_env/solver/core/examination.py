"""Asking a user's policy a second time, to see that it is a policy at all.

An exact figure is true only of a function of the observation. One that samples, remembers, or
looks at the rest of its batch would play otherwise than it answers the solver.
"""

import numpy as np

from smackdown_env.errors import SmackdownError
from smackdown_env.game.cards import format_cards, list_cards
from smackdown_env.game.combinations import INTERCHANGEABLE
from smackdown_env.game.observation import Observations, assorted_choices, read_part
from smackdown_env.game.rules import Rules
from smackdown_env.policies.border import Chances
from smackdown_env.policies.policy import PlainPolicy

_SPOT_CHECKS = 256
_TOLERANCE = 1e-4  # float32 networks differ a little from one batch size to another
_NEAR_TIES = 1 / 4000  # the share of hands at which that may tip a greedy network the other way


class NotAFunctionError(SmackdownError):
    """The policy gave two answers for one observation."""


def cross_examine(
    rules: Rules,
    policy: PlainPolicy,
    observations: Observations,
    answers: Chances,
    thoroughly: bool,
) -> None:
    """Refuse a policy that does not stand by its `answers`: all of them, or a sample."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(answers))[: len(answers) if thoroughly else _SPOT_CHECKS]
    again = _asked_in_other_batches(rules, policy, observations[rows])
    changed = np.count_nonzero(np.abs(again - answers[rows]) > _TOLERANCE)
    if changed and (
        changed > _NEAR_TIES * len(answers) or (policy.ask(observations) != answers).any()
    ):
        raise NotAFunctionError(
            "the policy's answer is not a function of the observation, so it has no exact figure: "
            "it gave two answers for one hand. Return probabilities, not samples, switch dropout "
            "off, and use nothing from the rest of the batch. Or grade it by its choices, with "
            "smackdown_training.audit or `smackdown evaluate AGENT --choices N`"
        )
    if policy.symmetric:
        _check_symmetry(policy, observations[rows], rng)


def _asked_in_other_batches(
    rules: Rules, policy: PlainPolicy, observations: Observations
) -> Chances:
    """The solver's batches are large, and each is of one moment. These are as unlike as can be."""
    strangers = assorted_choices(rules)
    parts = np.split(observations, [8])
    answers = [policy.ask(np.concatenate([strangers, part]))[len(strangers) :] for part in parts]
    return np.concatenate(answers)


def _check_symmetry(
    policy: PlainPolicy, observations: Observations, rng: np.random.Generator
) -> None:
    twins = observations.copy()
    for group in map(list, INTERCHANGEABLE):
        twins[:, group] = rng.permuted(twins[:, group], axis=1)
    answers, theirs = policy.ask(observations), policy.ask(twins)
    worst = np.abs(theirs - answers).argmax()
    if abs(theirs[worst] - answers[worst]) > _TOLERANCE:
        hand, twin = (
            format_cards(list_cards(read_part(each, "ranks")[worst]))
            for each in (observations, twins)
        )
        raise SmackdownError(
            f"the policy says that it is symmetric, but declares {answers[worst]:.2%} of "
            f"the time with {hand} and {theirs[worst]:.2%} with {twin}: set symmetric = False"
        )
