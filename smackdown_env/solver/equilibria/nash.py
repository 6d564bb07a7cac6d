"""The equilibrium of rules that take at most a few minutes to solve, kept in the user's cache."""

import math
import os
import threading
from contextlib import suppress
from pathlib import Path

import cachetools
import platformdirs
import safetensors.numpy
from numpy import array

from smackdown_env.compiled.cache import source_digest
from smackdown_env.errors import SmackdownError
from smackdown_env.game.naming import describe_game
from smackdown_env.game.rules import Rules, per_deal
from smackdown_env.intervals import Bounds
from smackdown_env.progress import Progress, no_progress
from smackdown_env.solver.core.tabular import TabularPolicy
from smackdown_env.solver.equilibria.solving import Equilibrium, solve
from smackdown_env.solver.limits import (
    TOLERANCE,
    equilibrium_tolerance,
    nash_iterations,
    solves_in_seconds,
    why_no_equilibrium,
)
from smackdown_env.storage import digest, write_atomically


def tolerance_for(rules: Rules) -> float:
    # A long game here has `eager` for its equilibrium. A tighter tolerance only slows the proof.
    is_long = rules.num_players == 2 and not solves_in_seconds(rules)
    return TOLERANCE if is_long else equilibrium_tolerance(rules)


@cachetools.cached(
    cachetools.LRUCache(maxsize=128),
    key=lambda rules, progress=None: per_deal(rules),
    condition=threading.Condition(),  # a second thread waits for the first one's answer
)
def quick_equilibrium(rules: Rules, progress: Progress = no_progress) -> Equilibrium:
    """`progress` hears nothing if the equilibrium is known already."""
    if reason := why_no_equilibrium(rules):
        raise SmackdownError(reason)
    rules = per_deal(rules)
    if (found := _read(_cache_file(rules), rules)) is None:
        found = _solved(rules, progress)
        _write(_cache_file(rules), found)
        progress(1)
    if rules.num_players > 2:
        found.policy.notes = (
            f"nash at {describe_game(rules)} has an exploitability of "
            f"{found.exploitability.upper:.2g}, and at such a table can still lose",
        )
    return found


def _solved(rules: Rules, progress: Progress) -> Equilibrium:
    tolerance = tolerance_for(rules)

    def tell(iterations: int, exploitability: float) -> None:
        digits = math.log(exploitability + 1e-12) / math.log(tolerance)
        progress(min(1, max(0, digits)) ** 3)  # the last digits take the longest

    return solve(rules, tolerance=tolerance, max_iterations=nash_iterations(rules), progress=tell)


def _cache_file(rules: Rules) -> Path:
    """Named for the rules and for the solver's source, so that an upgrade solves afresh."""
    folder = os.environ.get("SMACKDOWN_CACHE") or platformdirs.user_cache_path("smackdown")
    key = (
        f"{rules} {tolerance_for(rules)} {nash_iterations(rules)} {source_digest(solve.__module__)}"
    )
    return Path(folder) / f"nash-{digest(key.encode())[:20]}"


def _read(path: Path, rules: Rules) -> Equilibrium | None:
    """The file is a digest of the arrays, and then the arrays."""
    try:
        stored, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    if stored != digest(content).encode():
        return None
    arrays = safetensors.numpy.load(content)
    value, distance = (Bounds(*pair) for pair in arrays.pop("figures").tolist())
    return Equilibrium(
        TabularPolicy.from_arrays(rules, arrays, True, rules.num_players), value, distance
    )


def _write(path: Path, found: Equilibrium) -> None:
    assert isinstance(found.policy, TabularPolicy)
    content = safetensors.numpy.save(found.policy.to_arrays() | {"figures": array(found[1:])})
    with suppress(OSError):  # with nowhere to keep it, each process solves for itself
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, digest(content).encode() + b"\n" + content)
