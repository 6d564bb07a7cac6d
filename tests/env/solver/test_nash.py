import json

import smackdown_env as sd
from smackdown_env.solver import nash


def test_a_damaged_equilibrium_is_solved_again(tmp_path, monkeypatch):
    monkeypatch.setenv("SMACKDOWN_CACHE", str(tmp_path))
    monkeypatch.setattr(nash, "_KNOWN", {})
    rules = sd.Rules.preset("trap", max_rounds=1)
    value = nash.quick_equilibrium(rules).value
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for damaged in (whole[: len(whole) // 2].ljust(len(whole), b"\0"), whole[:99], b""):
        path.write_bytes(damaged)
        nash._KNOWN.clear()
        assert nash.quick_equilibrium(rules).value == value
        assert path.read_bytes() == whole


def test_an_equilibrium_that_stops_short_says_so(cli, monkeypatch, tmp_path):
    from smackdown_env.solver import solve

    monkeypatch.setenv("SMACKDOWN_CACHE", str(tmp_path))
    monkeypatch.setitem(solve.__kwdefaults__, "max_iterations", 40)
    done = cli("evaluate", "nash", "--max-rounds", 1, "--penalty", "1e6", "--deals", 99, "--json")
    assert "stopped short" in done.err
    assert "stopped short" in json.loads(done.out)["notes"][0]
