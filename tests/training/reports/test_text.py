import pytest


def test_a_mistake_does_not_read_as_agreement(cli):
    assert "declares 100%, should pass" in cli("evaluate", "eager", "--rules", "trap").out


@pytest.mark.parametrize(("agent", "margin"), [("ppo-classic", "0.0001"), ("eager", "0.0000")])
def test_only_a_certain_tie_shows_a_margin_of_zero(cli, agent, margin):
    done = cli("evaluate", agent, "--against", "eager", "--deals", "400000", "--no-exact")
    (row,) = (line for line in done.out.splitlines() if line.split()[:2] == ["eager", "all"])
    assert f"± {margin} " in row
