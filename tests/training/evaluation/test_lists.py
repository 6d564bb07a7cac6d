"""What a report says of an agent that learnt from a list, and of a list that it is graded at."""

import io
import re
import shlex
from pathlib import Path

import pytest

import smackdown_env as sd
from smackdown_agents import load, save
from smackdown_env.solver import generate
from smackdown_training import evaluate, train
from smackdown_training.settings.reading import make_settings
from smackdown_training.sweep.baselines import Baselines
from smackdown_training.sweep.summary import Group
from smackdown_training.sweep.tables import headline
from support import ROOT

QUICK = "algorithm=mmd", "steps=1", "reports=1", "pictures=false", "hidden=[4]", "threads=1"
FEW = "held_out=validation:5"
WIDE = sd.Rules(3, max_rounds=1, deck=sd.Deck(combinations=["K", "A"]))


@pytest.mark.parametrize(
    "game",
    [
        ["rules=train:2", "wager=12", FEW],
        pytest.param(["rules=[tiny, train-1]", "penalty=0.5"], marks=pytest.mark.slow),
        ["rules=test:2", "held_out=test"],
        ["rules=tiny", "wager=1"],
    ],
)
def test_the_commands_that_a_run_suggests_work_and_give_its_own_figure(cli, monkeypatch, game):
    printed = cli("train", *QUICK, *game, "--out", "eager").out  # also the name of an agent
    to_grade, to_play = (shlex.split(it)[1:] for it in printed.splitlines()[-2:])
    figure = re.compile(r"xploitability: (\S+ \(exact\))")
    graded = cli(*to_grade)
    assert figure.findall(graded.out) == figure.findall(printed)[-1:] != []
    assert "was made for" not in graded.err
    monkeypatch.setattr("sys.stdin", io.StringIO("q\n"))
    played = cli(*to_play)
    assert "Final score" in played.out and "was made for" not in played.err


def test_an_agent_from_a_list_has_a_note_at_other_house_rules(cli):
    save(load("mmd-train"), "dear", sd.env("train:3", wager=12).rules)
    for agent, rules, flags, noted in [
        ("mmd-train", "test:2", [], False),
        ("mmd-train", "test-17", [], False),
        ("mmd-train", "test:2", ["--wager", 12], True),
        ("mmd-train", "test-17", ["--wager", 12], True),
        ("mmd-train", "test:1", ["--players", 3], True),
        ("dear", "test:2", [], True),
        ("dear", "test-17", [], True),
        ("dear", "test:2", ["--wager", 12], False),
    ]:
        done = cli("evaluate", agent, "--rules", rules, *flags, "--json")
        assert done.err.count(f"{agent} was made for train") == noted
        assert (f"{agent} was made for train" in done.out) == noted
    with pytest.warns(UserWarning, match="made for train, 2 players, and is playing tiny, 3"):
        load("mmd-train", sd.Rules.preset("tiny", num_players=3))


def test_games_that_were_learnt_from_are_counted(cli):
    assert "learnt from 3 of the 100 games of test" in cli("train", *QUICK, "rules=test:3", FEW).err
    (run,) = Path("runs").iterdir()
    assert "learnt from 3 of these 5 games" in evaluate("test:5", run).notes[0]
    assert "learnt from 3 of these 3 games" in evaluate("test:3", run).notes[0]
    assert "learnt from this game" in evaluate("test-1", run, deals=10).notes[0]
    assert evaluate("train:2", run).notes == evaluate("test-3", run, deals=10).notes == []


def test_a_sweeps_caption_says_which_runs_played_games_of_test():
    finals = {"train:2": {"exploitability": 1, "held_out": 1}, "test:2": {"exploitability": 1}}
    groups = [
        Group(
            {"game": name},
            make_settings({"rules": name, "held_out": "test:3"}),
            ["x"],
            [0],
            [final],
            [[]],
        )
        for name, final in finals.items()
    ]
    caption = headline(groups, Baselines()).caption
    assert "The runs at test:2, 2 players learnt from 2 of the 100 games of test" in caption
    assert "never played in training" not in caption


def test_a_lists_report_has_the_agents_notes_and_says_why_a_figure_is_missing():
    (note,) = evaluate([sd.Rules.preset("tiny", num_players=3)], "nash").notes
    assert "can still lose" in note
    report = evaluate([sd.Rules.preset("test-1", num_players=3)], "eager")
    assert report.games.threshold is None
    assert "threshold rule has no figure at 1 of these games" in report.notes[0]


def test_a_game_too_large_to_grade_is_named_before_any_work(cli):
    games = [sd.Rules.preset("tiny", num_players=3), WIDE]
    named = "own game, max_rounds=1, deck=2-3-4-.*, 3 players has no exact figure"
    with pytest.raises(sd.SmackdownError, match=named):
        evaluate(games, "eager")
    small = {"algorithm": "mmd", "steps": 1, "reports": 1, "pictures": False, "quiet": True}
    with pytest.raises(sd.SmackdownError, match=f"{named}.*exact=false"):
        train(rules=games, **small)
    assert not Path("runs").exists()
    assert train(rules=games, exact=False, **small).exploitability is None


def test_a_game_with_its_own_deck_goes_by_no_presets_name(cli):
    rules = generate(5)
    (game,) = evaluate([rules], "eager").games.games
    assert game.name == f"own game max_rounds=2 wager=6.0 deck={rules.deck}"
    run = train(rules=rules, algorithm="mmd", steps=1, reports=1, pictures=False, eval_deals=100)
    assert "classic" not in f"{run.folder} {cli('evaluate', run.folder, '--deals', 10).out}"


def test_a_learner_for_one_game_says_why_it_cannot_learn_a_list(refused, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    words = "train", "algorithm=own_learner:Tabular", "rules=train:5"
    assert "cannot learn a list of games, as its table is for one game" in refused(*words)
    with pytest.raises(AttributeError, match="each of its games has its own"):
        sd.env("train:5").rules.wager  # noqa: B018


def test_the_notes_are_the_same_however_a_list_was_written(cli):
    dear = [sd.Rules.preset(it, wager=12) for it in ("test-0", "test-1")]
    for rules in (dear, sd.env("test:2", wager=12).rules):
        save(load("mmd-train"), "mine", rules)
        made_for, overlap = evaluate("test:3", "mine").notes
        assert "and is playing test:3" in made_for
        assert "learnt from 2 of these 3 games under other house rules" in overlap
