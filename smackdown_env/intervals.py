"""Confidence intervals for simulated stakes."""

import math

from scipy.special import stdtrit

from smackdown_env.game.rules import Rules, payoff_range, per_deal

CONFIDENCE = 0.95
NORMAL_95 = 1.96  # standard errors


def margin_of(rules: Rules, squares: float, count: float) -> float:
    """Half the width of a 95% interval for the mean of `count` payoffs, in stakes.

    `squares` is the sum of their squared distances from that mean. A sample can miss a rare large
    payoff altogether, so two more are imagined, each as far out as the rules allow.
    """
    largest = payoff_range(per_deal(rules))[1]
    if count < 2:
        return 2 * largest
    variance = (max(0.0, squares) + 2 * largest**2) / (count - 1)
    return float(stdtrit(count - 1, (1 + CONFIDENCE) / 2)) * math.sqrt(variance / count)


def with_margin(mean: float, margin: float, digits: int = 4, sign: str = "+") -> str:
    """A small margin is rounded up, since one that shows as 0 would claim certainty."""
    shown = max(margin, 10.0**-digits) if margin else 0.0
    return f"{mean:{sign}z.{digits}f} ± {shown:.{digits}f}"
