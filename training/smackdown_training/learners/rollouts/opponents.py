"""The `opponents` setting: the learner's present self, its past selves and fixed agents."""

from collections.abc import Callable, Mapping

from smackdown_agents.graph import Exportable
from smackdown_agents.packing import pack, unpack
from smackdown_agents.storable import exported
from smackdown_env.policies.policy import PlainPolicy, Policy
from smackdown_env.policies.seating import Player, Pool
from smackdown_training.learners.interface import LearnerState
from smackdown_training.settings.base import Settings
from smackdown_training.settings.fields import PAST, SELF


def fixed_specs(settings: Settings) -> list[str]:
    """The opponents that are agents to be loaded."""
    named = [] if "opponents" in settings.unused() else settings.opponents
    return [name for name in named if name not in (SELF, PAST)]


class TrainingOpponents:
    """Makes the pool for each update. `fixed` has a policy for each of the `fixed_specs`.

    A table remembers its opponents by their positions in the pool, and a deal may outlast an
    update, so no opponent ever changes position. Past selves therefore take turns in a ring of
    slots. It has one slot more than `pool_size`: the self that was last dropped stays there, with
    a weight of 0, to finish its deals.
    """

    def __init__(self, settings: Settings, fixed: Mapping[str, Player]) -> None:
        self._settings, self._fixed = settings, fixed
        self._past: list[PlainPolicy] = []
        self._frozen = 0

    def fixed_pool(self) -> Pool:
        """The opponents that are not the learner itself, with their weights."""
        return Pool(self._fixed.values(), [self._settings.opponents[it] for it in self._fixed])

    def freeze_if_due(self, present: Callable[[], PlainPolicy], steps: int) -> None:
        settings, slots = self._settings, self._settings.pool_size + 1
        wanted = PAST in settings.opponents and "opponents" not in settings.unused()
        if wanted and steps >= self._frozen * settings.pool_every:
            policy = present()
            self._past = self._past or [policy] * slots
            self._past[self._frozen % slots] = policy
            self._frozen += 1

    def pool(self, present: Policy) -> Pool:
        members: list[tuple[Player, float]] = []
        for name, weight in self._settings.opponents.items():
            if name == PAST:
                members += self._past_selves(weight)
            else:
                members.append((present if name == SELF else self._fixed[name], weight))
        policies, weights = zip(*members, strict=True)
        return Pool(policies, weights)

    def _past_selves(self, weight: float) -> list[tuple[PlainPolicy, float]]:
        members = min(self._frozen, self._settings.pool_size)
        ages = ((self._frozen - 1 - slot) % len(self._past) for slot in range(len(self._past)))
        return [
            (policy, weight / members * (age < members))
            for policy, age in zip(self._past, ages, strict=True)
        ]

    def state(self, present: PlainPolicy) -> LearnerState:
        """A module is kept as its weights, if a copy of the `present` one can take them back."""
        task, shapes = self._settings.task, _shapes_of(present)
        past = [
            it if shapes and _shapes_of(it) == shapes else exported(it, task) for it in self._past
        ]
        return {"frozen": self._frozen, "past": [list(pack(policy)) for policy in past]}

    def restore(self, state: LearnerState, present: PlainPolicy) -> None:
        self._frozen, task = state["frozen"], self._settings.task
        self._past = [unpack(arrays, about, task, present) for arrays, about in state["past"]]


def _shapes_of(policy: PlainPolicy) -> dict[str, tuple[int, ...]]:
    weights = policy.weights() if isinstance(policy, Exportable) else {}
    return {name: it.shape for name, it in weights.items()}
