from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_picture_replaces_no_other(cli):
    Path("strategy.png").write_text("mine")
    for agent in ("eager", "never"):
        cli("evaluate", agent, "--max-rounds", 1, "--deals", 99, "--plots", ".")
    assert Path("strategy.png").read_text() == "mine"
    assert Path("strategy-2.png").read_bytes() != Path("strategy-3.png").read_bytes()
