import itertools
from types import SimpleNamespace

import pytest

import smackdown_env as sd
from smackdown_agents.specs import load
from smackdown_env.solver.equilibria import nash
from smackdown_env.solver.equilibria.solving import solve


def test_a_damaged_equilibrium_is_solved_again(tmp_path, monkeypatch):
    monkeypatch.setenv("SMACKDOWN_CACHE", str(tmp_path))
    nash.quick_equilibrium.cache_clear()
    rules = sd.Rules.preset("trap", max_rounds=1)
    value = nash.quick_equilibrium(rules).value
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for damaged in (whole[: len(whole) // 2].ljust(len(whole), b"\0"), whole[:99], b""):
        path.write_bytes(damaged)
        nash.quick_equilibrium.cache_clear()
        assert nash.quick_equilibrium(rules).value == value
        assert path.read_bytes() == whole


def test_progress_is_a_share_and_is_told_only_while_solving(tmp_path, monkeypatch):
    monkeypatch.setenv("SMACKDOWN_CACHE", str(tmp_path))
    rules, first, again = sd.Rules.preset("tiny"), [], []
    for shares in (first, again):
        nash.quick_equilibrium.__wrapped__(rules, shares.append)
    assert 0 <= min(first) < max(first) == first[-1] == 1
    assert not again


def test_running_out_of_iterations_is_an_error_unless_the_caller_set_the_cap(monkeypatch):
    monkeypatch.setattr("smackdown_env.solver.equilibria.solving.MOST_ITERATIONS", 3)
    rules = sd.Rules(wager=3.21, max_rounds=2)
    with pytest.raises(sd.SmackdownError, match="after 30 iterations"):
        load("nash", rules)
    assert solve(rules, max_iterations=3).exploitability.lower > 1e-3


def test_nash_at_a_larger_table_does_not_depend_on_the_clock(tmp_path, monkeypatch):
    rules, solve = sd.Rules.preset("tiny", num_players=3), nash.quick_equilibrium.__wrapped__
    monkeypatch.setenv("SMACKDOWN_CACHE", str(tmp_path / "quick"))
    usual = solve(rules).exploitability
    monkeypatch.setenv("SMACKDOWN_CACHE", str(tmp_path / "busy"))
    hours = itertools.count(step=3600)
    clock = SimpleNamespace(monotonic=lambda: next(hours))
    monkeypatch.setattr("smackdown_env.solver.equilibria.solving.time", clock)
    assert solve(rules).exploitability == usual
    assert usual.upper < 1e-4
