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
