"""The learner's opponents: its present self, its past selves and fixed agents, in any mix."""

from collections.abc import Mapping

from smackdown_agents.network import Network
from smackdown_env.opponents import Pool
from smackdown_env.policy import Policy
from smackdown_training.settings import PAST, SELF, Settings


class Rivals:
    def __init__(self, settings: Settings, fixed: Mapping[str, Policy]) -> None:
        self._settings, self._fixed = settings, fixed
        # A ring with a spare slot. A self that leaves the pool keeps its slot until the next is
        # frozen, so that it can finish the deals that it is playing.
        self.past: list[Network] = []
        self.frozen = 0

    def pool(self, present: Network, steps: int) -> Pool:
        """The opponents after `steps`. Each keeps its position in the pool from call to call."""
        seats: list[tuple[Policy, float]] = []
        for name, weight in self._settings.opponents.items():
            if name == PAST:
                self._freeze_if_due(present, steps)
                seats += self._past_selves(weight)
            else:
                seats.append((present if name == SELF else self._fixed[name], weight))
        policies, weights = zip(*seats, strict=True)
        return Pool(policies, weights)

    def _freeze_if_due(self, present: Network, steps: int) -> None:
        slots = self._settings.pool_size + 1
        self.past = self.past or [present] * slots
        if steps >= self.frozen * self._settings.pool_every:
            self.past[self.frozen % slots] = present
            self.frozen += 1

    def _past_selves(self, weight: float) -> list[tuple[Policy, float]]:
        members = min(self.frozen, self._settings.pool_size)
        ages = ((self.frozen - 1 - slot) % len(self.past) for slot in range(len(self.past)))
        return [
            (network, weight / members * (age < members))
            for network, age in zip(self.past, ages, strict=True)
        ]
