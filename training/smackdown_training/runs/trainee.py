"""A learner with its opponents, and how far it has come."""

import math
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from numbers import Integral
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from smackdown_agents.files import Curve
from smackdown_agents.packing import pack
from smackdown_agents.storable import exported, storable
from smackdown_env.compiled.jit import CORES
from smackdown_env.errors import SmackdownError, one_line, shown
from smackdown_env.policies.border import users_code
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Player
from smackdown_training.evaluation.held_out import held_out_from
from smackdown_training.evaluation.ways.over_a_list import check_each_is_exact
from smackdown_training.learners.interface import Learner
from smackdown_training.learners.rollouts.opponents import TrainingOpponents
from smackdown_training.runs.checkpoint import load_checkpoint, save_checkpoint, without_arrays
from smackdown_training.runs.folder import OUR_FILES
from smackdown_training.settings.algorithms import BUILT_IN, learner_class
from smackdown_training.settings.base import Settings
from smackdown_training.settings.fields import GATED

_TABLE_ENTRIES = 5_000_000  # a larger table is too slow to make for every row of metrics
_MOST_IDLE_UPDATES = 1000


class Trainee:
    """Making one tries the learner's policy and state, so that no work is done that cannot be
    stored. The state is tried again after the first update, when an optimiser has filled it."""

    def __init__(self, settings: Settings, fixed: Mapping[str, Player]) -> None:
        self.settings, self.steps, self.seconds = settings, 0, 0.0
        self.opponents, self._idle = TrainingOpponents(settings, fixed), 0
        kind = learner_class(settings.algorithm)
        if not issubclass(kind, Learner):
            raise SmackdownError(f"{settings.algorithm} is not a smackdown_training.Learner")
        with self._blaming(), self.threads():
            self.learner = kind(settings)
        self.learner.opponents = self.opponents.pool
        self._stored: PlainPolicy | None = None
        held_out = held_out_from(settings.task, settings.held_out)
        # A policy that can be stored only as tables needs them wherever it will be graded.
        self._unseen = [it for it in (held_out, held_out_from(settings.task, "test")) if it]
        policy = self.policy()
        exported(policy, settings.task, _TABLE_ENTRIES)
        self._try_state()
        if settings.exact_curve:
            check_each_is_exact(settings.task.games, policy.symmetric, "leave out exact_curve")
        elif settings.exact and not settings.task.game:  # a list has no exploiter
            for task in filter(None, [settings.task, held_out]):
                advice = "leave it out, or set exact=false"
                check_each_is_exact(task.games, policy.symmetric, advice)

    @property
    def progress(self) -> float:
        settings = self.settings
        return self.seconds / settings.seconds if settings.seconds else self.steps / settings.steps

    def update(self) -> None:
        started = time.perf_counter()
        self.opponents.freeze_if_due(self.policy, self.steps)
        with self._blaming():
            made, self._stored = self.learner.update(self.progress), None
        if not isinstance(made, Integral) or made < 0:
            raise SmackdownError(f"update() must return the steps that it made, not {shown(made)}")
        self._idle = 0 if made else self._idle + 1
        if self._idle > _MOST_IDLE_UPDATES:
            raise SmackdownError(f"{_MOST_IDLE_UPDATES} updates in a row made no steps")
        self.seconds += time.perf_counter() - started
        if self.steps == 0:
            self._try_state()
        self.steps += int(made)

    def _try_state(self) -> None:
        with self._blaming():
            without_arrays({"learner": self.learner.state()}, {})

    def policy(self) -> PlainPolicy:
        """As it will be stored, so that what is graded is what is saved. A module is exported only
        when the file is written, and its graph is then compared with it."""
        if self._stored is None:
            with self._blaming():
                policy = self.learner.policy()
                self._stored = storable(policy, self.settings.task, _TABLE_ENTRIES, self._unseen)
        if not all(np.isfinite(array).all() for array in pack(self._stored)[0].values()):
            raise SmackdownError("the network's weights are no longer finite: lower learning_rate")
        return self._stored

    def metrics(self) -> dict[str, float]:
        with self._blaming():
            own = {str(name): float(value) for name, value in self.learner.metrics().items()}
        return {name: value for name, value in own.items() if math.isfinite(value)}

    def files(self) -> dict[str, bytes]:
        with self._blaming():
            files = dict(self.learner.files())
        for name, content in files.items():
            plain = isinstance(name, str) and Path(name).name == name
            if not plain or name in OUR_FILES or not isinstance(content, bytes | str):
                raise SmackdownError(
                    f"files() gave {shown(name)}, but must give bytes by plain file names "
                    "that the run folder does not use itself"
                )
        return files

    def save(self, path: Path, curve: Curve) -> None:
        with self._blaming():
            state = {"learner": self.learner.state(), "rng": self.learner.rng.bit_generator.state}
        so_far = {"steps": self.steps, "seconds": self.seconds, "curve": curve}
        opponents = self.opponents.state(self.policy())
        save_checkpoint(path, self.settings, state | so_far | {"opponents": opponents})

    def restore(self, path: Path) -> Curve:
        try:
            state = load_checkpoint(path, self.settings)
            with self._blaming():
                self.learner.restore(state["learner"])
            self._stored = None
            self.learner.rng.bit_generator.state = state["rng"]
            self.opponents.restore(state["opponents"], self.policy())
            self.steps, self.seconds = state["steps"], state["seconds"]
            return list(state["curve"])
        except SmackdownError:
            raise
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            reason = one_line(error, 200)
            raise SmackdownError(
                f"{path} is damaged, or does not fit the config beside it: {reason}"
            ) from None

    @contextmanager
    def threads(self) -> Iterator[None]:
        """Give torch its `threads` and NumPy one, since two spinning pools slow each other down."""
        with ExitStack() as stack:
            stack.enter_context(threadpool_limits(1, user_api="blas"))
            if torch := sys.modules.get("torch"):
                stack.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(self.settings.threads or CORES)
            yield

    def _blaming(self) -> AbstractContextManager[None]:
        """The border with the user's learner or network. Our own errors keep their tracebacks."""
        algorithm, network = self.settings.algorithm, getattr(self.settings, "network", None)
        if algorithm in BUILT_IN and network in (None, GATED):
            return nullcontext()
        return users_code(network if algorithm in BUILT_IN and network else algorithm)
