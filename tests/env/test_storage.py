import errno
import re

import pytest

import smackdown_env as sd
from smackdown_env.storage import alone_with


@pytest.mark.filterwarnings("ignore")
def test_a_lock_that_a_killed_process_left_is_named(tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", no_locks)
    lock = tmp_path / ".lock"
    with alone_with(lock, "it is busy"):
        advice = f"it is busy.*delete {re.escape(str(lock))}"
        with pytest.raises(sd.SmackdownError, match=advice):
            alone_with(lock, "it is busy")
        lock.unlink()
        with alone_with(lock, "it is busy"):
            assert lock.exists()
