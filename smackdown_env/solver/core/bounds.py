"""A figure that is exact, or known to lie between two others."""

import math
from typing import NamedTuple


class Bounds(NamedTuple):
    """`lower == upper` only if the whole game was computed."""

    lower: float
    upper: float

    @property
    def exact(self) -> bool:
        return self.lower == self.upper

    @property
    def gap(self) -> float:
        return self.upper - self.lower

    def __str__(self) -> str:
        if self.exact:
            return f"{self.lower:z.8f} (exact)"
        digits = min(10, max(3, 2 - math.floor(math.log10(abs(self.gap)))))
        scale = 10**digits  # rounded outwards, so that what is printed still holds
        lower, upper = math.floor(self.lower * scale), math.ceil(self.upper * scale)
        return f"between {lower / scale:.{digits}f} and {upper / scale:.{digits}f}"


def mean_of(*figures: Bounds) -> Bounds:
    return Bounds(*(sum(ends) / len(figures) for ends in zip(*figures, strict=True)))


def negated(bounds: Bounds) -> Bounds:
    return Bounds(-bounds.upper, -bounds.lower)
