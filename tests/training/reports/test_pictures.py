from pathlib import Path

import pytest


@pytest.mark.slow
def test_pictures_replace_only_our_own(cli):
    Path("strategy.png").write_text("mine")
    for _ in range(2):
        cli("evaluate", "eager", "--max-rounds", 1, "--deals", 99, "--plots", ".")
    assert Path("strategy.png").read_text() == "mine"
    assert sorted(it.name for it in Path().iterdir()) == ["strategy-2.png", "strategy.png"]
