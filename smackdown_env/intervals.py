"""Figures with two ends: bounds that are certain, and intervals from a sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from smackdown_env.game.rules import Rules, payoff_range, per_deal

CONFIDENCE = 0.95
NORMAL_95 = 1.96  # standard errors


class Bounds(NamedTuple):
    """Two ends. From the solver, `lower == upper` only if the whole game was computed."""

    lower: float
    upper: float

    @property
    def exact(self) -> bool:
        return self.lower == self.upper

    @property
    def gap(self) -> float:
        return self.upper - self.lower

    @property
    def middle(self) -> float:
        return (self.lower + self.upper) / 2

    def between(self, digits: int, form: str = "between {} and {}", sign: str = "") -> str:
        """Rounded outwards, so that what is printed still holds."""
        scale = 10**digits
        ends = math.floor(self.lower * scale), math.ceil(self.upper * scale)
        return form.format(*(f"{end / scale:{sign}.{digits}f}" for end in ends))

    def plus_minus(self, digits: int = 4, sign: str = "+") -> str:
        """A small margin is rounded up, since one that shows as 0 would claim certainty."""
        margin = max(self.gap / 2, 10.0**-digits) if self.gap else 0.0
        return f"{self.middle:{sign}z.{digits}f} ± {margin:.{digits}f}"

    def __str__(self) -> str:
        if self.exact:
            return f"{self.lower:z.8f} (exact)"
        return self.between(min(10, max(3, 2 - math.floor(math.log10(abs(self.gap))))))


class Confident(Bounds):
    """Two ends from a sample, which hold with 95% confidence."""

    @property
    def exact(self) -> bool:
        return False

    def __str__(self) -> str:
        return f"{self.between(4)}, with 95% confidence"


@dataclass(frozen=True)
class Estimate:
    """Stakes per deal, give or take `margin` at 95%."""

    mean: float
    margin: float

    @property
    def bounds(self) -> Bounds:
        return Bounds(self.mean - self.margin, self.mean + self.margin)

    def __str__(self) -> str:
        return self.bounds.plus_minus()


class Worth(float):
    """Expected stakes, which lie from `lower` to `upper`: for certain, or at 95% if `simulated`.

    The number itself is the middle of that range.
    """

    lower: float
    upper: float
    simulated: bool

    def __new__(cls, lower: float, upper: float, simulated: bool = False) -> Self:
        worth = super().__new__(cls, (lower + upper) / 2)
        worth.lower, worth.upper, worth.simulated = float(lower), float(upper), simulated
        return worth

    def __getnewargs__(self) -> Any:
        return self.lower, self.upper, self.simulated

    @property
    def exact(self) -> bool:
        return self.lower == self.upper

    def __str__(self) -> str:
        bounds = Bounds(self.lower, self.upper)
        if self.simulated:
            return bounds.plus_minus(digits=3)
        return f"{self:+z.4f} (exact)" if self.exact else str(bounds)


def mean_of(*figures: Bounds) -> Bounds:
    return Bounds(*(sum(ends) / len(figures) for ends in zip(*figures, strict=True)))


def margin_of(largest: float, squares: float, count: float) -> float:
    """Half the width of a 95% interval for the mean of `count` payoffs, in stakes.

    `squares` is the sum of their squared distances from that mean. A sample can miss a rare large
    payoff altogether, so two more are imagined, each the `largest` that the rules allow.
    """
    if count < 2:
        return 2 * largest
    variance = (max(0.0, squares) + 2 * largest**2) / (count - 1)
    return float(stdtrit(count - 1, (1 + CONFIDENCE) / 2)) * math.sqrt(variance / count)


def share_interval(share: ArrayLike, count: ArrayLike) -> NDArray[np.float64]:
    """Wilson's 95% interval, as `[lower, upper]`, for shares of `count` samples each."""
    share, doubt = np.asarray(share), NORMAL_95**2 / np.maximum(count, 1)
    reach = np.sqrt(doubt * np.maximum(share * (1 - share), 0) + doubt**2 / 4)
    middle = share + doubt / 2
    return np.array([(middle - reach) / (1 + doubt), (middle + reach) / (1 + doubt)]).clip(0, 1)


def largest_payoff(*games: Rules) -> float:
    """In stakes."""
    return max(payoff_range(per_deal(it))[1] for it in games)


def weighted_estimate(groups: Sequence[Any], weights: Sequence[float], outlier: float) -> Estimate:
    """The weighted mean of the groups' means, from a sample of each, by Welch's t.

    As in `margin_of`, two more samples are imagined, each an `outlier` away. A group of one sample
    is taken to spread as much as all the samples do.
    """
    everything = np.concatenate(groups)
    count = len(everything)
    # The parts of the mean's variance, and the degrees of freedom of each.
    parts, freedoms = [2 * outlier**2 / (count * (count - 1))], [count - 1]
    for group, weight in zip(groups, weights, strict=True):
        sample = group if len(group) > 1 else everything
        parts.append(weight**2 * np.var(sample, ddof=1) / len(group))
        freedoms.append(len(sample) - 1)
    mean, variance = float(np.dot([np.mean(it) for it in groups], weights)), sum(parts)
    if variance == 0:
        return Estimate(mean, 0.0)
    freedom = min(count - 1, 1 / np.sum((np.array(parts) / variance) ** 2 / freedoms))
    return Estimate(mean, float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * math.sqrt(variance))
