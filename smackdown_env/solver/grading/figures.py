"""The values of policies, and the best response to one. A `Pool` may stand for any policy.

Each public function takes the fields of `Limits` as keywords.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar, Unpack

import numpy as np

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.rules import Rules, payoff_range, per_deal, resolve_rules
from smackdown_env.game.task import Named, Task
from smackdown_env.intervals import Bounds, mean_of
from smackdown_env.policies.policy import EAGER, PlainPolicy
from smackdown_env.policies.sampling import follow_hands
from smackdown_env.policies.seating import Player
from smackdown_env.progress import no_progress, part_of
from smackdown_env.solver.core.lattice import lattice_of
from smackdown_env.solver.core.tabular import TabularPolicy, strategy_of
from smackdown_env.solver.core.tree import ROUNDING, PublicTree, exploitability_from, whole_game
from smackdown_env.solver.grading.mixing import as_one_policy, as_policies
from smackdown_env.solver.limits import (
    QUICK_HANDS,
    LimitKeywords,
    Limits,
    MemoryLimitError,
    gigabytes,
    hands_in,
    quick_horizon,
    tree_within,
    two_player_rules,
    why_not_exact,
)
from smackdown_env.solver.many_players import fourier
from smackdown_env.solver.terminal_values import terminals_by_place

Result = TypeVar("Result")

_FIRST_HANDS = 75_000  # symmetric ones, in the shallowest pass that is worth making


class BestResponse(NamedTuple):
    policy: PlainPolicy
    """Plays any place, and wins at least `value.lower`."""
    value: Bounds
    """The most that can be won, averaged over the places."""


def values(
    rules: Rules | str, policies: Sequence[Player], **keywords: Unpack[LimitKeywords]
) -> list[Bounds]:
    """What each place wins, given a policy for each."""
    rules, limits = resolve_rules(rules), Limits(**keywords)
    if not isinstance(policies, Sequence) or len(policies) != rules.num_players:
        raise SmackdownError(
            f"give a list of {rules.num_players} policies, one a place, not {shown(policies)}"
        )
    table = as_policies(policies, rules, limits.memory_gb)

    def job(tree: PublicTree) -> tuple[float, list[Bounds]]:
        terminals = terminals_by_place(tree, table, limits.progress)
        found = [
            tree.value(at, terminals(at), strategy_of(tree, table[at], at))
            for at in (tree.places if len(table) > 2 else [0])
        ]
        if len(table) == 2:
            found.append(Bounds(-found[0].upper, -found[0].lower))
        return max(it.gap for it in found), found

    return iterative_deepening(job, rules, table, limits)


def value(
    rules: Rules | str, first: Player, second: Player, **keywords: Unpack[LimitKeywords]
) -> Bounds:
    """At two players, what `first`, moving first, wins from `second`."""
    rules, table = two_player_rules(rules, "value"), [first, second]
    return values(rules, table, **keywords)[0]


def best_response(
    rules: Rules | str, policy: Player, **keywords: Unpack[LimitKeywords]
) -> BestResponse:
    """The policy that wins the most when all the others play `policy`, and what it wins."""
    rules, limits = resolve_rules(rules), Limits(**keywords)
    table = [as_one_policy(policy, rules, limits.memory_gb)] * rules.num_players

    def job(tree: PublicTree) -> tuple[float, BestResponse]:
        terminals = terminals_by_place(tree, table, limits.progress)
        found = [tree.best_response(at, terminals(at)) for at in tree.places]
        wins, strategies = zip(*found, strict=True)
        mean = exploitability_from(wins)
        reply = TabularPolicy(rules, strategies, tree.lattice.symmetric)
        return mean.gap, BestResponse(reply, mean)

    # At two players the forecast is a low one, and no responder ends a deal sooner than `eager`.
    return iterative_deepening(job, rules, [EAGER, table[0]] if len(table) == 2 else table, limits)


def exploitability(rules: Named, policy: Player, **keywords: Unpack[LimitKeywords]) -> Bounds:
    """What one player gains by a best response while all the others keep to `policy`, averaged
    over the places. Perfect play gives 0. For a list of games, it is their mean."""
    every, progress, found = Task.of(rules).games, keywords.get("progress") or no_progress, []
    for done, game in enumerate(every):
        keywords["progress"] = part_of(progress, done, len(every))
        found.append(best_response(game, policy, **keywords).value)
        progress((done + 1) / len(every))
    return mean_of(*found)


def quick_exploitability(
    games: Sequence[Rules], policy: PlainPolicy, horizon: int | None = None
) -> Bounds:
    """At two players: exact for a game as short as `trap`, else bounds, in about a second for each
    game. A larger table is always done whole, so ask `is_quick` first."""

    def of(rules: Rules) -> Bounds:
        its = policy.at(rules)
        deepest = horizon or quick_horizon(rules, [its], seconds=1)
        return exploitability(rules, its, tolerance=0, horizon=deepest)

    return mean_of(*map(of, games))


def iterative_deepening(
    job: Callable[[PublicTree], tuple[float, Result]],
    rules: Rules,
    policies: Sequence[PlainPolicy],
    limits: Limits,
) -> Result:
    """Run `job` on more and more of the game, until the gap that it returns is small enough.

    `policies` are those, by place, whose passes keep a deal going. It stops at the limits'
    horizon in any case.
    """
    symmetric, memory_gb = all(it.symmetric for it in policies), limits.memory_gb
    if reason := why_not_exact(rules, symmetric, memory_gb):
        kind = SmackdownError if fourier.is_needed(rules) else MemoryLimitError
        raise kind(f"{reason}. `smackdown evaluate` can give a bound by simulation")
    lattice = lattice_of(rules.deck, symmetric)
    size = last = limits.last_horizon(rules)
    if limits.tolerance > 2 * ROUNDING and hands_in(rules, symmetric) > QUICK_HANDS:
        size = _least_horizon(rules, policies, limits.tolerance)
    while True:
        # Once most of the work is needed anyway, the exact figure is worth the rest.
        most = lattice.count_up_to(min(size, last)) > lattice.count_up_to(last) / 2
        if size >= last or (most and gigabytes(rules, symmetric, last) <= memory_gb):
            size = last
        gap, result = job(tree_within(memory_gb, rules, symmetric, size))
        if size == last or gap <= limits.tolerance:
            return result
        size += 2 if gigabytes(rules, symmetric, min(size + 2, last)) <= min(memory_gb, 1) else 1


def _least_horizon(rules: Rules, policies: Sequence[PlainPolicy], tolerance: float) -> int:
    """A forecast of the horizon needed, from how often sampled deals last that long.

    At two players it errs low, as a pass that falls short costs little. At more, it errs high.
    """
    worst, best = payoff_range(per_deal(rules))
    at_stake = 1 / 4 if rules.num_players == 2 else best - worst
    rounds = zip(*(follow_hands(rules, p, at, 4096) for at, p in enumerate(policies)), strict=False)
    least = lattice_of(rules.deck, True).deepest(_FIRST_HANDS)
    for size, players in enumerate(rounds, start=rules.deck.hand_size + 1):
        passing = sorted(float(np.mean(each.arrives * (1 - each.declares))) for each in players)
        if rules.num_players > 2:
            del passing[0]  # a responder in that place may wait for ever
        lasting = math.prod(passing)
        if size >= least and lasting * at_stake <= tolerance:
            return size
    return whole_game(rules)
