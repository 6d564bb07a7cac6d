"""The `nash` agent: the solver's equilibrium, for rules under which it takes only seconds."""

from functools import cache

from smackdown_env.errors import SmackdownError
from smackdown_env.policy import Policy
from smackdown_env.rules import Rules, per_deal

_LONGEST_QUICK_GAME = 8  # rounds


def has_quick_equilibrium(rules: Rules) -> bool:
    return rules.num_players == 2 and (rules.rounds <= _LONGEST_QUICK_GAME or not rules.penalty)


def nash(rules: Rules) -> Policy:
    if rules.num_players != 2:
        raise SmackdownError(
            f"nash exists only at 2 players, not {rules.num_players}: "
            "try eager, a threshold or a trained agent"
        )
    if not has_quick_equilibrium(rules):
        raise SmackdownError(
            f"nash would take too long with a penalty and over {_LONGEST_QUICK_GAME} rounds: "
            "run `smackdown solve` with a loose --tolerance, and use the file that it saves"
        )
    return _solved(per_deal(rules))


@cache
def _solved(rules: Rules) -> Policy:
    from smackdown_env.solver import solve

    # A long game here has no penalty. Its equilibrium is `eager` at any tolerance, and a tighter
    # one would only make the proof slower.
    return solve(rules, tolerance=1e-6 if rules.rounds <= _LONGEST_QUICK_GAME else 1e-3).policy
