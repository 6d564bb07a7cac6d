"""Who sits opposite a single learner: one policy, one for each seat, or a pool."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, real_number, shown
from smackdown_env.policy import EAGER, Policy, check_policy

LEARNER = 0


class Pool:
    """Policies from which each opponent is drawn anew at the start of every episode."""

    def __init__(self, policies: Iterable[Policy], weights: Iterable[float] | None = None) -> None:
        self.policies = tuple(map(check_policy, policies))
        if not self.policies:
            raise SmackdownError("a pool needs at least one policy")
        given = [1.0] * len(self.policies) if weights is None else list(weights)
        shares = [real_number("a pool's weight", weight, 0) for weight in given]
        if len(shares) != len(self.policies) or not any(shares):
            raise SmackdownError(
                f"a pool of {len(self.policies)} needs as many weights, "
                f"not all zero, not {shown(given)}"
            )
        self.weights = tuple(share / sum(shares) for share in shares)


Opponent = Policy | Sequence[Policy] | Pool | None


class Lineup:
    """Any form of `opponent`, as a list of policies and a way to seat them."""

    def __init__(self, opponent: Opponent, players: int) -> None:
        self._seats = players - 1
        self._weights: tuple[float, ...] | None = None
        if isinstance(opponent, Pool):
            self.policies, self._weights = opponent.policies, opponent.weights
        elif isinstance(opponent, Sequence) and not isinstance(opponent, str):
            if len(opponent) != self._seats:
                raise SmackdownError(
                    f"{len(opponent)} opponents for {players} players: give one policy, "
                    f"a list of {self._seats}, or a Pool"
                )
            self.policies = tuple(map(check_policy, opponent))
        else:
            self.policies = (EAGER if opponent is None else check_policy(opponent),)

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """For `count` episodes, the index of the policy of each player after the learner."""
        if self._weights is None:
            return np.full((count, self._seats), np.arange(len(self.policies)))
        return rng.choice(len(self.policies), size=(count, self._seats), p=self._weights)
