import csv
import json
from itertools import product
from pathlib import Path

import pytest
from scipy.stats import binomtest


@pytest.mark.slow
def test_a_picture_replaces_no_other(cli):
    Path("strategy.png").write_text("mine")
    for agent in ("eager", "never"):
        cli("evaluate", agent, "--max-rounds", 1, "--deals", 99, "--plots", ".")
    assert Path("strategy.png").read_text() == "mine"
    assert Path("strategy-2.png").read_bytes() != Path("strategy-3.png").read_bytes()


def numbers(path):
    assert Path(path).with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_an_audits_chart_has_its_counts_and_intervals(cli):
    printed = cli("evaluate", "eager", "--rules", "tiny", "--choices", 40, "--out", ".").out
    cells = [it for it in numbers("strategy.csv") if it["agent"] == "eager"]
    report = json.loads(Path("audit.json").read_text())
    assert sum(float(it["count"]) for it in cells) == report["choices"]
    for it in cells:
        count = round(float(it["count"]))
        wilson = binomtest(count, count).proportion_ci(method="wilson")
        assert (float(it["lower"]), float(it["upper"])) == pytest.approx(wilson, abs=1e-4)
        assert f"{count}/{count}" in printed


def test_regret_is_drawn_beside_nashs(cli):
    cli("evaluate", "never", "--rules", "tiny", "--series", 3, "--against", "eager", "--plots", ".")
    rows = numbers("regret.csv")
    assert [(it["agent"], it["deal"]) for it in rows] == list(product(["never", "nash"], "123"))
    saved = json.loads(Path("regret.json").read_text())["regrets"]["eager"]
    assert [float(it["margin"]) for it in rows[:3]] == saved["by_deal_margins"]
