import tracemalloc

import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import (
    MemoryLimitError,
    best_response,
    exploitability,
    solve,
    value,
    values,
)
from smackdown_env.solver.limits import gigabytes
from support import Quirky

EAGER, NEVER = load("eager"), load("never")


def test_what_larger_tables_refuse():
    rules = sd.Rules(num_players=3)
    with pytest.raises(sd.SmackdownError, match=r"not 3.*simulation"):
        value(rules, EAGER, EAGER)
    with pytest.raises(sd.SmackdownError, match="small deck"):
        solve(rules)
    with pytest.raises(sd.SmackdownError, match=r"symmetrised.*simulation"):
        best_response(rules, Quirky(0))
    with pytest.raises(sd.SmackdownError, match="list of 3"):
        values(rules, [EAGER] * 2)
    with pytest.raises(MemoryLimitError):
        exploitability(rules, NEVER, memory_gb=0.2)


def test_a_false_claim_of_symmetry_is_caught():
    liar = Quirky(0)
    liar.symmetric = True
    with pytest.raises(sd.SmackdownError, match="says that it is symmetric"):
        exploitability("trap", liar)


@pytest.mark.parametrize(("policy", "tolerance"), [(EAGER, 0), (EAGER, 1e-9), (NEVER, 1e-4)])
def test_too_much_work_is_refused_before_it_starts(policy, tolerance):
    asked = []

    def unmarked(observations, masks):
        asked.append(len(masks))
        return policy(observations, masks)

    with pytest.raises(MemoryLimitError, match=r"limit of 4 GB: raise the tolerance.*symmetric"):
        exploitability("classic", unmarked, tolerance=tolerance)
    assert sum(asked) < 100_000


def test_the_callers_memory_limit():
    with pytest.raises(MemoryLimitError):
        solve("trap", memory_gb=0.001)


@pytest.mark.parametrize(("policy", "horizon"), [(Quirky(0, True), 13), (Quirky(0), 10)])
def test_the_memory_estimate_is_an_upper_one(policy, horizon):
    exploitability("trap", policy, horizon=5)  # builds the lattice
    tracemalloc.start()
    exploitability("classic", policy, tolerance=0, horizon=horizon)
    peak = tracemalloc.get_traced_memory()[1] / 1e9
    tracemalloc.stop()
    assert peak < gigabytes(sd.Rules(), policy.symmetric, horizon) < 3 * peak


def test_running_out_of_iterations_reports_the_true_figure():
    found = solve("trap", max_iterations=3)
    assert found.exploitability.upper == pytest.approx(exploitability("trap", found.policy).upper)
    assert found.exploitability.upper > 1e-4


@pytest.mark.parametrize("limits", [{"tolerance": -1}, {"tolerance": float("nan")}, {"horizon": 4}])
def test_bad_limits(limits):
    with pytest.raises(sd.SmackdownError, match=next(iter(limits))):
        exploitability("trap", EAGER, **limits)
