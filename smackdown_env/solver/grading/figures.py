"""The values of policies, and the best response to one. A `Pool` may stand for any policy.

Each function takes the fields of `Limits` as keywords.
"""

from collections.abc import Sequence
from typing import NamedTuple, Unpack

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.intervals import Bounds, mean_of
from smackdown_env.policies.policy import EAGER, PlainPolicy
from smackdown_env.policies.seating import Player
from smackdown_env.solver.core.scope import ROUNDING, Scope, following
from smackdown_env.solver.core.strategy import Strategy, plan_of
from smackdown_env.solver.grading.horizons import deepen, prospects_against
from smackdown_env.solver.grading.mixing import as_one_policy, as_policies
from smackdown_env.solver.limits import LimitKeywords, Limits, quick_horizon, two_player_rules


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

    def job(scope: Scope) -> tuple[float, list[Bounds]]:
        prospects = prospects_against(scope, table, limits.progress)
        found = [
            scope.winnings(at, prospects(at), following(plan_of(scope, table[at], at)))
            for at in (scope.places if len(table) > 2 else [0])
        ]
        if len(table) == 2:
            found.append(Bounds(-found[0].upper, -found[0].lower))
        return max(it.gap for it in found), found

    return deepen(job, rules, table, limits)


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

    def job(scope: Scope) -> tuple[float, BestResponse]:
        prospects = prospects_against(scope, table, limits.progress)
        wins, plans = zip(
            *(scope.best_reply(at, prospects(at)) for at in scope.places), strict=True
        )
        mean = exploitability_from(wins)
        return mean.gap, BestResponse(Strategy(rules, plans, scope.lattice.symmetric), mean)

    # At two players the forecast is a low one, and no responder ends a deal sooner than `eager`.
    return deepen(job, rules, [EAGER, table[0]] if len(table) == 2 else table, limits)


def exploitability(rules: Rules | str, policy: Player, **keywords: Unpack[LimitKeywords]) -> Bounds:
    """What one player gains by a best response while all the others keep to `policy`, averaged
    over the places. Perfect play gives 0."""
    return best_response(rules, policy, **keywords).value


def exploitability_in_passing(
    rules: Rules, policy: PlainPolicy, horizon: int | None = None
) -> Bounds:
    """At two players: exact for a game as short as `trap`, else bounds, in about a second."""
    horizon = horizon or quick_horizon(rules, [policy], seconds=1)
    return exploitability(rules, policy, tolerance=0, horizon=horizon)


def exploitability_from(wins: Sequence[Bounds]) -> Bounds:
    """The mean over places. Copying a policy wins 0 from it, so a best response wins no less.

    An upper bound below 0 by more than rounding would be our mistake, and is left for all to see.
    """
    lower, upper = mean_of(*wins)
    return Bounds(lower, upper) if upper < -ROUNDING else Bounds(max(0.0, lower), max(0.0, upper))
