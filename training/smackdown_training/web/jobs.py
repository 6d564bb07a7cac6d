"""Slow work, done in the background. The page asks for it again and again until it is ready."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

from smackdown_env.errors import SmackdownError, cause

MAX_RUNNING, MAX_KEPT = 16, 256
_PATIENCE = 0.05  # seconds that a request waits, so that quick work needs no second one
_ABANDONED = 5.0  # seconds with nobody asking, after which work that can stop does


class BusyError(SmackdownError):
    """Too much is being worked on."""


class _Abandoned(BaseException):
    """It passes through any handler for errors in a user's policy."""


class Job:
    def __init__(self) -> None:
        self.doing, self.share = "Working", None
        self.done, self.asked_at = threading.Event(), time.monotonic()
        self.result: Any = None
        self.error: str | None = None

    def tell(self, doing: str, share: Any = None) -> None:
        self.doing, self.share = doing, share

    def tell_or_stop(self, doing: str, share: float | None = None) -> None:
        if time.monotonic() - self.asked_at > _ABANDONED:
            raise _Abandoned
        self.tell(doing, share)


class Pending(Exception):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.progress = {"doing": job.doing, "share": job.share}


class Jobs:
    def __init__(self) -> None:
        self._jobs: OrderedDict[Hashable, Job] = OrderedDict()
        self._lock = threading.Lock()

    def result(self, key: Hashable, work: Callable[[Job], Any]) -> Any:
        """What `work` gives, which is started once for each `key`. Until then, raises Pending."""
        with self._lock:
            job = self._jobs.get(key) or self._start(key, work)
            self._jobs.move_to_end(key)
            job.asked_at = time.monotonic()
        if not job.done.wait(_PATIENCE):
            raise Pending(job)
        if job.error is not None:
            raise SmackdownError(job.error)
        return job.result

    def _start(self, key: Hashable, work: Callable[[Job], Any]) -> Job:
        finished = [each for each, job in self._jobs.items() if job.done.is_set()]
        if len(self._jobs) - len(finished) >= MAX_RUNNING:
            raise BusyError(
                f"the server is working on {MAX_RUNNING} things already: try again soon"
            )
        for old in finished[:-MAX_KEPT]:
            del self._jobs[old]
        job = self._jobs[key] = Job()
        threading.Thread(target=self._run, args=(key, job, work), daemon=True).start()
        return job

    def _run(self, key: Hashable, job: Job, work: Callable[[Job], Any]) -> None:
        try:
            job.result = work(job)
        except _Abandoned:
            with self._lock:
                del self._jobs[key]
            return
        except Exception as error:
            job.error = str(error) if isinstance(error, SmackdownError) else cause(error)
        job.done.set()
