"""Slow work, done in the background. The page asks for it again and again until it is ready."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Any

from smackdown_env.errors import SmackdownError, message_of

MAX_UNFINISHED, MAX_KEPT = 64, 256
_PATIENCE = 0.05  # seconds that a request waits, so that quick work needs no second one
_ABANDONED = 1.5  # seconds with nobody asking, after which work is dropped


class BusyError(SmackdownError):
    """Too much is being worked on."""


class _Abandoned(BaseException):
    """It passes through any handler for errors in a user's policy."""


class Job:
    def __init__(self) -> None:
        self.doing = "Working"
        self.share: float | None = None
        self.asked_at = time.monotonic()
        self.future: Future[Any] = Future()

    def tell(self, doing: str, share: float | None = None) -> None:
        """Say how it is going. If nobody is waiting any more, the work ends here."""
        if time.monotonic() - self.asked_at > _ABANDONED:
            raise _Abandoned
        self.doing, self.share = doing, share


class Pending(Exception):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.progress: dict[str, Any] = {"doing": job.doing, "share": job.share}


class Jobs:
    """A queue of work, of which only so many pieces run `at_once`."""

    def __init__(self, at_once: int) -> None:
        self._turns = threading.Semaphore(at_once)
        self._jobs: OrderedDict[Hashable, Job] = OrderedDict()
        self._lock = threading.Lock()

    def result(self, key: Hashable, work: Callable[[Job], Any]) -> Any:
        """What `work` gives, which is started once for each `key`. Until then, raises Pending."""
        with self._lock:
            job = self._jobs.get(key) or self._start(key, work)
            self._jobs.move_to_end(key)
            job.asked_at = time.monotonic()
        if not wait([job.future], _PATIENCE).done:
            raise Pending(job)
        return job.future.result()

    def _start(self, key: Hashable, work: Callable[[Job], Any]) -> Job:
        finished = [each for each, job in self._jobs.items() if job.future.done()]
        if len(self._jobs) - len(finished) >= MAX_UNFINISHED:
            raise BusyError(
                f"the server is working on {MAX_UNFINISHED} things already: try again soon"
            )
        for old in finished[:-MAX_KEPT]:
            del self._jobs[old]
        job = self._jobs[key] = Job()
        # A ThreadPoolExecutor would hold up Ctrl-C, as Python waits for its threads to end.
        threading.Thread(target=self._run, args=(key, job, work), daemon=True).start()
        return job

    def _run(self, key: Hashable, job: Job, work: Callable[[Job], Any]) -> None:
        try:
            while not self._turns.acquire(timeout=0.1):
                job.tell("Waiting for other work")
            try:
                job.tell("Working")
                job.future.set_result(work(job))
            finally:
                self._turns.release()
        except _Abandoned:
            with self._lock:
                del self._jobs[key]
        except Exception as error:
            job.future.set_exception(SmackdownError(message_of(error)))
