"""Exploitability descent, graded by the solver, which shares no sums with its loss."""

import csv
from pathlib import Path

import pytest

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load, save
from smackdown_env.solver import exploitability
from smackdown_training.learners.ed import ED
from smackdown_training.settings.reading import load_settings

SMALL = {"algorithm": "ed", "hidden": [16], "reports": 1, "pictures": False, "quiet": True}


def learner(*words):
    return ED(load_settings(None, ["algorithm=ed", "hidden=[16]", *words]))


@pytest.mark.parametrize(
    "game",
    [
        ["rules=tiny"],
        ["rules=tiny", "wager=0", "stake=3"],
        ["rules=train:1"],
        ["rules=test:1", "wager=0"],
    ],
)
def test_its_loss_is_the_solvers_figure_and_falls(game):
    ed = learner(*game, "warm_up=0", "learning_rate=0.02")
    before = exploitability(ed.rules, ed.policy()).upper
    ed.update(0)
    assert ed.metrics()["loss"] == pytest.approx(before, abs=1e-5)
    for step in range(40):
        ed.update(step / 40)
    assert exploitability(ed.rules, ed.policy()).upper < before / 2


def test_every_game_of_a_list_is_drawn():
    ed = learner("rules=train:30")
    drawn = {it for _ in range(100) for batch in ed._batches() for it in batch._games}
    assert len(drawn) == 30


def test_one_game_gets_as_many_updates_whatever_its_size():
    for name in ("tiny", "test-17"):
        ed = learner(f"rules={name}")
        assert ed.settings.steps == 1500 * ed.update(0)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ([], "only small games, such as tiny or large: classic"),
        (["rules=tiny", "num_players=3"], "2 players"),
        (["rules=tiny", "series=5", "opponents=known"], "cannot learn series"),
        (["rules=tiny", "network=null"], "network"),
    ],
)
def test_what_it_cannot_learn_is_refused(refused, words, reason):
    assert reason in refused("train", "algorithm=ed", *words)


@pytest.mark.slow
def test_it_resumes_exactly_on_a_list(cli, interrupt):
    settings = SMALL | {"rules": "train:20", "steps": 60_000, "held_out": "validation:3"}
    interrupt()
    with pytest.raises(KeyboardInterrupt):
        st.train(out="cut", **settings)
    resumed, unbroken = st.train(resume="cut", quiet=True), st.train(**settings)
    assert resumed.held_out == unbroken.held_out
    assert resumed.curve[-1]["loss"] == unbroken.curve[-1]["loss"]


def ceilings_in(table, column):
    rows = csv.DictReader(Path(table).read_text().splitlines())
    return {it[column] for it in rows if it["ceiling"] == "1"}


@pytest.mark.slow
def test_it_comes_near_perfect_play_at_one_game(cli):
    run = st.train(rules=sd.Rules.preset("tiny"), steps=30_000, eval_deals=100, **SMALL)
    assert run.exploitability.upper < 0.02
    assert "is a ceiling and no rival" in (run.folder / "results.json").read_text()
    shown = cli("tournament", run.folder, "eager", "--rules=tiny", "--out=t").out
    assert shown.count("(a ceiling)") == 1
    assert "is a ceiling" in Path("t/tournament.json").read_text()
    assert ceilings_in("t/tournament.csv", "agent") == {str(run.folder)}


@pytest.mark.slow
def test_a_sweeps_table_calls_it_a_ceiling(cli, tmp_path):
    settings = "{rules: tiny, steps: 2000, hidden: [8], reports: 1, eval_deals: 100, pictures: no}"
    others = "variants: {ed: , mmd: }\nbaselines: [ed-large, mmd-large]"
    others += "\ngrid: {wager: [2, 4]}\nplot_against: wager"
    (tmp_path / "plan.yaml").write_text(f"settings: {settings}\n{others}\nseeds: [0]")
    cli("sweep", "plan.yaml")
    caption = (tmp_path / "sweeps/plan/summary.md").read_text()
    assert " ed learnt from the rules and not" in caption and "wager=2.0 learnt" not in caption
    assert ceilings_in("sweeps/plan/trend.csv", "line") == {"ed"}
    for name in ("summary", "trials", "curves"):
        assert ceilings_in(f"sweeps/plan/{name}.csv", "variant") == {"ed"}
    at_each_wager = ceilings_in("sweeps/plan/baselines.csv", "baseline")
    assert [it.partition(",")[0] for it in at_each_wager] == ["ed-large"] * 2


@pytest.mark.slow
def test_the_shipped_ceiling_has_its_published_figure():
    with pytest.warns(UserWarning, match="ed-large learnt from the rules .* a ceiling"):
        report = st.evaluate("test", "ed-large")
    assert report.exploitability.exact and round(report.exploitability.upper, 3) == 0.012


@pytest.mark.slow
def test_a_ceiling_that_is_loaded_and_saved_is_still_called_one(tmp_path):
    save(load("ed-large"), tmp_path / "copy", "train:1")
    for agent in (load("ed-large", "test:1"), tmp_path / "copy"):
        with pytest.warns(UserWarning, match="a ceiling"):
            assert any("a ceiling" in it for it in st.evaluate("test:1", agent).notes)
