"""The cache of compiled code, tried on a small package of its own."""

import os
from pathlib import Path

import numba
import pytest

from smackdown_env.compiled.jit import compiled, inlined
from support import python

KERNEL = """
from smackdown_env.compiled.jit import compiled
from smackdown_probe.middle import NUMBER

@compiled
def answer():
    return NUMBER
"""
ASK = "from smackdown_probe.kernel import answer; print(answer(), len(answer.stats.cache_hits))"


@pytest.fixture
def ask(tmp_path):
    (tmp_path / "smackdown_probe").mkdir()
    sources = {
        "kernel": KERNEL,
        "middle": "from smackdown_probe.far import NUMBER",
        "far": "NUMBER = 1",
    }
    for name, source in sources.items():
        (tmp_path / f"smackdown_probe/{name}.py").write_text(source)
    return lambda code=ASK, **env: python("-c", code, cwd=tmp_path, env=os.environ | env).split()


def test_the_cache_follows_all_that_a_kernel_imports(ask, tmp_path):
    assert [ask(), ask()] == [["1", "0"], ["1", "1"]]
    (tmp_path / "smackdown_probe/far.py").write_text("NUMBER = 22")
    assert ask() == ["22", "0"]


@pytest.mark.slow
def test_a_damaged_cache_is_made_again(ask, tmp_path):
    ask()
    next(tmp_path.rglob("*.nbc")).write_bytes(b"")
    assert [ask(), ask()] == [["1", "0"], ["1", "1"]]


@pytest.mark.skipif(not Path("/proc").exists(), reason="it needs Linux's limit on file sizes")
@pytest.mark.slow
def test_it_runs_when_the_cache_cannot_be_saved(ask):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); "
    assert ask(full + ASK) == ["1", "0"]
    # This locator serves only notebooks, so Numba finds no folder, as on a read-only system.
    assert ask(NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator") == ["1", "0"]


@pytest.mark.parametrize("cold", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_it_runs_with_numbas_jit_switched_off(ask, tmp_path, cold):
    code = (
        "import numba, smackdown_env as sd, smackdown_agents as a; "
        "from smackdown_env.batch import Tables; from smackdown_env.solver import value; "
        "t = Tables(count=1); t.reset(); t.step([0]); "
        "print(value('trap', a.load('eager'), a.load('eager')), numba.config.DISABLE_JIT)"
    )
    fresh = {"NUMBA_CACHE_DIR": str(tmp_path)} if cold else {}
    assert ask(code, NUMBA_DISABLE_JIT="1", **fresh) == ["0.06939648", "(exact)", "1"]


@pytest.mark.skipif(not Path("/proc").exists(), reason="it needs Linux's limit on file sizes")
@pytest.mark.slow
def test_a_failed_write_never_brings_old_code_back(ask, tmp_path):
    ask()
    (tmp_path / "smackdown_probe/far.py").write_text("NUMBER = 22")
    small = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)); "
    assert [ask(small + ASK), ask(), ask()] == [["22", "0"], ["22", "0"], ["22", "1"]]


@pytest.mark.slow
def test_two_kinds_of_processor_share_a_folder(ask):
    other = {"NUMBA_CPU_NAME": "generic"}
    assert [ask()[1], ask(**other)[1], ask()[1], ask(**other)[1]] == ["0", "0", "1", "1"]


def test_a_numba_whose_cache_has_changed_compiles_without_one(monkeypatch):
    monkeypatch.setattr("smackdown_env.compiled.cache.FunctionCache", lambda _: object())
    with pytest.warns(UserWarning, match="each run compiles"):
        kernel = compiled(lambda: 7)
    assert (kernel(), kernel.stats.cache_path) == (7, None)


def test_a_piece_of_a_kernel_cannot_be_called_from_python():
    piece = inlined(lambda number: number + 1)
    assert numba.njit(lambda number: piece(number))(1) == 2
    with pytest.raises(TypeError, match="piece of a kernel"):
        piece(1)
