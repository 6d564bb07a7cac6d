import csv
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import smackdown_env as sd
from smackdown_agents import load
from smackdown_agents.kinds import PRETRAINED
from smackdown_env.solver import exploitability
from smackdown_training.commands.arguments import parse_arguments
from smackdown_training.evaluation.habits import strategy_charts
from smackdown_training.settings.algorithms import BUILT_IN
from support import FIXTURES

SHORT = ["--rules", "trap", "--max-rounds", 3]


def test_evaluate_gives_exact_figures_beside_simulated_ones(cli):
    words = "evaluate", "eager", "--against", "threshold:Q-K", "eager", "--rules", "Trap"
    report = json.loads(cli(*words, "--json").out)
    waiting, level = report["results"]
    assert report["exploitability"]["lower"] == pytest.approx(0.08038386, abs=1e-8)
    assert waiting["exact_by_place"][0]["upper"] == pytest.approx(0.26680366, abs=1e-8)
    simulated = waiting["simulated"]["overall"]
    assert simulated["mean"] == pytest.approx(
        waiting["exact"]["lower"], abs=2 * simulated["margin"]
    )
    assert level["simulated"]["overall"]["mean"] == 0
    assert level["mistakes"][0]["combination"] == "DOUBLE_ACE"
    text = cli(*words).out
    for expected in ("0.08038386 (exact)", "+0.266804", "Costliest mistakes against eager"):
        assert expected in text


def test_evaluate_marks_bounds_as_bounds(cli):
    Path("mine.py").write_text("def policy(o, m):\n    return m / m.sum(axis=1, keepdims=True)\n")
    assert "(exact)" in cli("evaluate", "mine:policy", *SHORT, "--deals", "1e3").out
    text = cli("evaluate", "random", "--deals", "1e3", "--tolerance", 0.01).out
    assert "Exploitability: between 0.08" in text
    assert "(exact)" not in text


def test_evaluate_uses_an_agents_own_rules_or_says_that_it_does_not(cli):
    own = cli(
        "evaluate",
        "ppo-trap-4p",
        "--against",
        "eager",
        "never",
        "random",
        "--plots",
        "a b",
        "--no-exact",
    )
    assert "at trap, 4 players" in own.out
    assert "eager, never, random" in own.out
    assert "was made for" not in own.err
    assert sorted(path.name for path in Path("a b").glob("*.png")) == [
        "learning_curve.png",
        "strategy.png",
    ]
    other = json.loads(
        cli("evaluate", "ppo-trap", "--players", 12, "--deals", 999, "--json", "--no-exact").out
    )
    assert "was made for trap, 2 players" in other["notes"][0]
    assert len(other["results"][0]["simulated"]["by_place"]) == 12


def test_an_exploiters_bound_stands_beside_the_exact_figure(cli):
    words = "evaluate", "eager", *SHORT, "--exploit", "--exploit-steps", 1, "--deals", 99, "--json"
    report = json.loads(cli(*words).out)
    assert report["exploiter"]["lower_bound"] < report["exploitability"]["upper"]


def test_the_strategy_chart_counts_only_hands_that_are_reached():
    chances = strategy_charts(sd.Rules.preset("trap"), load("threshold:Q-K"))["declaring"].chances
    assert (np.nanmax(chances[:, :5]), np.nanmin(chances[:, 5:])) == (0, 1)
    assert strategy_charts(sd.Rules(num_players=12), load("eager"))["declaring"].chances.shape == (
        4,
        7,
        1,
    )
    assert np.isnan(strategy_charts(sd.Rules(), load("eager"))["declaring"].chances[:, :, -1]).all()


def test_solve_prints_and_saves_the_strategy(cli, refused):
    text = cli("solve", *SHORT, "--out", "out/nash.safetensors").out
    assert all(
        it in text for it in ("Value to the first mover", "place 0\n", "place 1\n", "10-J-J")
    )
    rules = sd.Rules.preset("trap", max_rounds=3)
    assert exploitability(rules, load("out/nash.safetensors", rules)).upper <= 1e-6
    assert "exists already" in refused("solve", "--out", "out/nash.safetensors")


def test_a_tournament_ranks_agents_and_keeps_names_as_text(cli, refused):
    names = ["=SUM(A1)", "[bold]$\\frac{$ :smile:", "\x1b[2Jя"]
    for name in names:
        shutil.copy(PRETRAINED["ppo-trap"], name)
    text = cli(
        "tournament", "never", *names, "--rules", "trap", "--deals", 20_000, "--out", "t"
    ).out
    assert all(name in text for name in [*names[:2], "\\x1b[2Jя"])
    assert "\x1b" not in text
    ranking = json.loads(Path("t/tournament.json").read_text())["ranking"]
    assert {it["agent"] for it in ranking[:3]} == set(names)
    assert ranking[0]["against"][3]["mean"] == -ranking[3]["against"][0]["mean"] > 0
    assert sum(it["mean"] for it in ranking) == pytest.approx(0, abs=1e-12)
    with Path("t/tournament.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 12
    assert "'=SUM(A1)" in {row["agent"] for row in rows} & {row["opponent"] for row in rows}
    assert float(rows[-1]["mean"]) < 0
    widest = 1.96 * (0.5 * 0.5 / 10_000) ** 0.5  # each deck is played from both places
    assert [float(it["share_margin"]) for it in rows] == pytest.approx([widest] * 12, rel=1e-3)
    assert Image.open("t/tournament.png").width > 400
    assert "already" in refused("tournament", "eager", "never", "--out", "t")


@pytest.mark.parametrize(
    ("words", "message", "status"),
    [
        (["evaluate", "nobody"], "unknown agent 'nobody'", 1),
        (["evaluate", "eager", "--rules", "tarp"], "did you mean 'trap'", 1),
        (["evaluate", "eager", "--players", 1], "from 2 to 12", 1),
        (["evaluate", "eager", "--deals", "-5"], "at least 1", 2),
        (["evaluate", "eager", "--penalty", "0,5"], "has a comma", 2),
        (["solve", "--players", 3], "small deck", 1),
        (["tournament", "eager", "eager"], "each named once", 1),
        (["play", "--against", "eager", "never", "--players", 5], "give 1 or 4", 1),
        (["explain", "eager", "4 7 9"], "a hand of 3 cards", 1),
        (["explain", "eager", "A A A A A"], "5 cards of rank A", 1),
        (["explain", "eager", "4 7 9 Q K", "--answering", *SHORT], "no wager", 1),
        (["explain", "eager", "4 7 9 Q K 2", "--wager", 1, "--max-rounds", 2], "hardly ever", 1),
        (["replay", "missing.txt"], "No such file", 1),
        (["web", "--port", 70000], "over the limit", 2),
        (["dance"], "invalid choice", 2),
    ],
)
def test_bad_commands(cli, words, message, status):
    *_, last = cli(*words, status=status).err.splitlines()
    assert last.startswith("error: ")
    assert message in last


def test_play_asks_again_gives_hints_and_keeps_score(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("x\nH\n D \n\n" * 40))
    text = cli("play", "--against", "never", *SHORT, "--seed", 1, "--deals", 4).out
    assert "'x' is not a choice" in text
    assert "nash would declare" in text
    assert "each action is worth" in text
    payoffs = [
        line.rstrip(">").split()[-1].lstrip("<")
        for line in text.splitlines()
        if line[2:6] == "You "
    ]
    total = sum(float(each) for each in payoffs if each[0] in "+-")
    assert f"Final score after 4 deals: You {total:+g}, never {-total + 0:+g}" in text


@pytest.mark.parametrize("players", [2, 12])
def test_play_hides_cards_until_the_showdown(cli, monkeypatch, players):
    monkeypatch.setattr("sys.stdin", io.StringIO("p\n\n" * 60))
    text = cli(
        "play", "--players", players, "--against", "never", "--max-rounds", 2, "--seed", 0
    ).out
    tables = [table.split("Score")[0] for table in text.split("Round ")[1:]]
    showdowns = ["All show" in table for table in tables]
    assert set(showdowns) == {True, False}
    for table, showdown in zip(tables, showdowns, strict=True):
        seats = [line for line in table.splitlines() if "never  " in line]
        assert ["##  ##  ##  ##" in line for line in seats] == [not showdown] * (players - 1)
    assert "Final score" in text


def test_play_exits_cleanly_on_ctrl_c(cli, monkeypatch):
    def interrupt(_prompt):
        raise KeyboardInterrupt

    monkeypatch.setattr("builtins.input", interrupt)
    assert "Final score" in cli("play", "--seed", 0).out


def test_play_at_bluff_says_call_and_fold_and_keeps_answers_secret(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("h\nc\np\n\n" * 30))
    words = "--rules", "bluff", "--against", "random", "random", "--seed", 0, "--deals", 6
    text = cli("play", *words).out
    assert "(c)all, (f)old" in text
    assert "simulated, with 95% intervals" in text
    for deal in text.split("Deal ")[1:]:
        before_answering = deal.rpartition("(c)all")[0]
        assert not re.search("calls\\.|folds\\.|called|folded", before_answering)


def test_explain(cli):
    words = "explain", "threshold:Q-K", "4 7 9 Q K K", *SHORT, "--place", 1, "--against", "random"
    report = json.loads(cli(*words, "--json").out)
    assert (report["declares"], report["round"], report["combination"]) == (1, 2, "DIRTY_PLAY")
    assert sum(report["opponents"]["0"].values()) == pytest.approx(1)
    assert f"declare {report['declare_value']['value']:+.4f} (exact)" in cli(*words).out


@pytest.mark.parametrize(
    ("hand", "place", "message"),
    [("K K K K K", 0, "5 cards of rank K"), ("2 3", 1, "2 cards"), ("2 3 4 5 6", 2, "place must")],
)
def test_explain_refuses_a_position_before_it_solves(refused, monkeypatch, hand, place, message):
    monkeypatch.setenv("SMACKDOWN_CACHE", "cache")
    unsolved = "--max-rounds", 1, "--penalty", 7.5 + place
    assert message in refused("explain", "nash", hand, "--place", place, *unsolved)
    assert not Path("cache").exists()


@pytest.mark.slow
def test_evaluate_at_a_larger_table(cli):
    Path("mine.py").write_text("from support import Quirky\npolicy = Quirky(0)")
    words = "evaluate", "mine:policy", "--players", 3, "--max-rounds", 1, "--exploit-steps", "1e5"
    as_it_stands = cli(*words)
    assert "with 95% confidence" in as_it_stands.out
    assert "exact" not in as_it_stands.out
    assert "add --symmetrised" in as_it_stands.err
    text = cli(*words, "--symmetrised").out
    assert text.index("simulated, 95%") < text.index("exact") < text.index("Exploitability: ")
    assert "These figures are of symmetrised(mine:policy)" in text


def test_solve_and_a_tournament_with_a_wager(cli):
    rules = "--wager", 2, "--max-rounds", 2
    text = cli("solve", *rules, "--out", "nash").out
    assert all(it in text for it in ("Chance of calling", "nothing"))
    report = json.loads(cli("tournament", "./nash", "never", *rules, "--deals", 999, "--json").out)
    assert report["rules"]["wager"] == 2
    assert report["ranking"][0]["agent"] == "./nash"


def test_replay(cli):
    text = cli("replay", FIXTURES / "golden.txt", "--view", 1).out
    assert "place 0 declared and won: nobody called" in text


def test_a_newcomer_is_shown_the_way(capsys):
    def printed(*words):
        with pytest.raises(SystemExit):
            parse_arguments(words)
        return "".join(capsys.readouterr())

    assert printed() == printed("--help") and "evaluate" in printed()
    assert printed("--version") == f"smackdown {sd.__version__}\n"
    assert "evaluate AGENT --choices" in printed("audit", "nash")
    assert all(name in printed("train", "--help") for name in BUILT_IN)
    examples = re.findall(r"^  smackdown (.*)", printed("evaluate", "--help"), re.M)
    assert [parse_arguments(it.split()).series for it in examples] == [None, None, None, 50]
