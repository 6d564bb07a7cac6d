"""Programs and files from earlier releases. The figures here are what those releases gave."""

import csv
import dataclasses
import json
import pickle
import shutil
from pathlib import Path

import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_agents.files import read_agent
from smackdown_agents.text import TextActor
from smackdown_env.batch import Tables
from smackdown_env.solver import exploitability
from smackdown_env.storage import VERSIONS
from smackdown_training import read_rules, train
from smackdown_training.evaluation.audit import audit
from smackdown_training.settings.reading import load_settings
from support import FIXTURES, run_the_python_of

SHORT = sd.Rules.preset("trap", max_rounds=2)
SHORT_BLUFF = sd.Rules.preset("bluff", max_rounds=2)


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(FIXTURES.glob("documented-v5/*")), ids=lambda it: it.name)
def test_the_examples_of_the_latest_releases_manual_still_run(page, cli):
    run_the_python_of(page)


@pytest.mark.parametrize(
    ("spec", "figure"),
    [
        ("sb3:{}/own-model-v1.zip", 0.01952432),
        ("sb3:{}/run-v1/model.zip", 0.02641439),
        ("sb3:{}/dqn-run-v1/model.zip", 0.02863726),
        ("{}/dqn-run-v1", 0.02863726),
        ("{}/solved-v1.safetensors", 0.00000053),
    ],
)
def test_stored_agents_play_as_they_did(spec, figure):
    assert exploitability(SHORT, load(spec.format(FIXTURES), SHORT)).upper == pytest.approx(
        figure, abs=1e-7
    )


def test_stored_models_load_and_learn_in_sb3_itself():
    from sb3_contrib import MaskablePPO

    from smackdown_training.sb3 import SmackdownVecEnv

    for name in ("own-model-v1.zip", "run-v1/model.zip"):
        model = MaskablePPO.load(
            FIXTURES / name, SmackdownVecEnv(4, "trap", skip_forced=True), n_steps=64
        )
        assert model.learn(256).num_timesteps == 256


@pytest.mark.parametrize(("name", "figure"), [("run-v1", 0.02639096), ("dqn-run-v1", 0.02863726)])
def test_a_stopped_run_goes_on_to_where_the_release_ended(cli, name, figure):
    run = Path(shutil.copytree(FIXTURES / name, name))
    before = read_agent(run / "policy.safetensors").curve
    assert "note" not in cli("train", "--resume", run).err
    after = read_agent(run / "policy.safetensors").curve
    assert (after[: len(before)], after[-1]["steps"]) == (before, 8192)
    assert after[-1]["exploitability"] == pytest.approx(figure, abs=1e-6)


@pytest.mark.slow
def test_a_finished_sweep_keeps_its_trials_and_takes_more(cli):
    folder = Path(shutil.copytree(FIXTURES / "sweep-v1", "old"))
    before = list(csv.DictReader((folder / "summary.csv").read_text().splitlines()))
    Path("plan.yaml").write_text((folder / "sweep.yaml").read_text().replace("a2c]", "a2c, mmd]"))
    done = cli("sweep", "plan.yaml", "--out", folder)
    assert "2 done, 1 to run" in done.out
    assert "exploitability (exact)" in done.out
    assert "other settings" not in done.err
    after = list(csv.DictReader((folder / "summary.csv").read_text().splitlines()))
    assert all(old.items() <= new.items() for old, new in zip(before, after, strict=False))


def test_raising_a_version_strands_no_file(monkeypatch):
    monkeypatch.setitem(VERSIONS, "policy", 7)
    assert dataclasses.replace(read_agent(FIXTURES / "solved-v1.safetensors").task.rules) == SHORT


@pytest.mark.parametrize(
    ("name", "figure"),
    [
        ("table-v2.safetensors", 0.62832649),
        ("mixture-v2.safetensors", 0.60382122),
        ("mmd-run-v2", 0.53653063),
        ("nfsp-run-v2", 0.57227869),
        ("psro-run-v2", 0.34070489),
    ],
)
def test_agents_of_the_second_release_play_as_they_did(name, figure):
    found = exploitability(SHORT_BLUFF, load(FIXTURES / name, SHORT_BLUFF))
    assert found.upper == pytest.approx(figure, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "figure"), [("mmd", 0.48467352), ("nfsp", 0.52496311), ("psro", 0.50902206)]
)
def test_runs_of_the_second_release_go_on_to_where_it_ended(cli, name, figure):
    run = Path(shutil.copytree(FIXTURES / f"{name}-run-v2", name))
    before = read_agent(run / "policy.safetensors").curve
    assert "note" not in cli("train", "--resume", run).err
    after = read_agent(run / "policy.safetensors").curve
    assert after[: len(before)] == before
    # Another kind of processor rounds otherwise, which may change a choice or two.
    assert after[-1]["exploitability"] == pytest.approx(figure, abs=2e-3)


def test_a_sweep_with_games_and_variants_is_still_finished(cli):
    folder = Path(shutil.copytree(FIXTURES / "sweep-v2", "old"))
    before = list(csv.DictReader((folder / "summary.csv").read_text().splitlines()))
    done = cli("sweep", FIXTURES / "sweep-v2/sweep.yaml", "--out", folder)
    assert "4 done, 0 to run" in done.out
    assert "other settings" not in done.err
    after = list(csv.DictReader((folder / "summary.csv").read_text().splitlines()))
    assert all(old.items() <= new.items() for old, new in zip(before, after, strict=True))


def test_records_and_pickles_of_the_second_release():
    as_text, as_json = (FIXTURES / f"records-v2.{form}" for form in ("txt", "jsonl"))
    records = sd.Record.read_file(as_text)
    assert records == sd.Record.read_file(as_json)
    assert [it.to_text() for it in records] == as_text.read_text().splitlines()
    assert [it.to_json() for it in records] == as_json.read_text().splitlines()
    rules, state, record = (
        pickle.loads((FIXTURES / f"{name}-v2.pickle").read_bytes())
        for name in ("rules", "state", "record")
    )
    assert rules == sd.Rules(4, 2.0, 0.5, 3, "end", wager=1.5)
    hands = ["4 7 9 Q K", "A A 2 3 10", "5 5 6 8", "J J 10 3"]
    assert state == sd.State.from_hands(rules, hands).apply(1).apply(2)
    assert record == records[-1]


@pytest.mark.parametrize(
    ("name", "metric", "figure"),
    [
        ("series", "regret", 0.489),
        ("averaged", "exploitability", 0.38306993),
        ("adapted", "exploitability", 0.54315314),
    ],
)
def test_runs_of_the_third_release_go_on_to_where_it_ended(cli, name, metric, figure):
    run = Path(shutil.copytree(FIXTURES / f"{name}-run-v3", name))
    before = read_agent(run / "policy.safetensors").curve
    cli("train", "--resume", run)
    after = read_agent(run / "policy.safetensors").curve
    assert after[: len(before)] == before
    assert after[-1][metric] == pytest.approx(figure, abs=0.03 if name == "series" else 2e-3)


def test_a_sweep_with_tuned_defaults_is_still_finished(cli):
    folder = Path(shutil.copytree(FIXTURES / "sweep-v3", "old"))
    before = list(csv.DictReader((folder / "summary.csv").read_text().splitlines()))
    assert "2 done, 0 to run" in cli("sweep", folder / "sweep.yaml", "--out", folder).out
    after = list(csv.DictReader((folder / "summary.csv").read_text().splitlines()))
    assert all(old.items() <= new.items() for old, new in zip(before, after, strict=True))


def test_a_table_for_three_players_with_a_wager():
    rules = sd.Rules.preset("bluff", max_rounds=1, num_players=3)
    found = exploitability(rules, load(FIXTURES / "table-v3.safetensors"))
    assert found.upper == pytest.approx(0.97032794, abs=1e-8)


def test_the_logs_of_audits_go_on(cli):
    folder = Path(shutil.copytree(FIXTURES / "audit-v3", "old"))
    before = json.loads((folder / "audit.json").read_text())
    words = "evaluate", "threshold:Q-K", "--rules", "bluff", "--max-rounds", 2, "--choices", 200
    after = json.loads(cli(*words, "--out", folder, "--resume", "--json").out)
    assert after["upper"] == pytest.approx(before["upper"], abs=1e-4)
    assert (folder / "choices.jsonl").read_bytes() == (
        FIXTURES / "audit-v3/choices.jsonl"
    ).read_bytes()

    log = shutil.copy(FIXTURES / "text-log-v3.jsonl", "log")
    never_asked = TextActor(lambda _: 1 / 0)
    found = audit(SHORT_BLUFF, never_asked, choices=40, log=log, resume=True, name="a model")
    assert (found.lower, found.upper) == pytest.approx((0.9661, 1.8008), abs=1e-3)


def test_pickles_of_the_third_release():
    rules, state, view, record = (
        pickle.loads((FIXTURES / f"{name}-v3.pickle").read_bytes())
        for name in ("rules", "state", "view", "record")
    )
    assert rules == sd.Rules(3, 2.0, 0.5, 3, "end", wager=1.5)
    hands = ["4 7 9 Q K", "A A 2 3 10", "5 5 6 8"]
    assert state == sd.State.from_hands(rules, hands).apply(1).apply(2)
    assert record == sd.Record(state.apply(1))
    env = sd.env("bluff", series=3, skip_forced=True)
    env.reset(seed=0)
    for action in (1, 1, 2):
        env.step(action)
    assert view == env.current_view(0)
    assert view.text().endswith(env.current_view(0).text().rpartition("after it.")[2])


@pytest.mark.parametrize(
    ("name", "stopped", "ended"),
    [
        ("tiny", 0.97803815, 0.88903299),
        ("own-deck", 0.92240225, 0.86024059),
        ("generated", 1.33531168, 1.27472735),
        ("partial-deck", 0.46930694, 0.41685346),  # `rules: tiny` with `deck: {suits: 3}`
    ],
)
def test_runs_of_the_fourth_release_keep_their_games_and_go_on(cli, name, stopped, ended):
    run = Path(shutil.copytree(FIXTURES / f"{name}-run-v4", name))
    before = read_agent(run / "policy.safetensors")
    assert exploitability(before.task.rules, before.policy).upper == pytest.approx(
        stopped, abs=1e-6
    )
    cli("train", "--resume", run)
    after = read_agent(run / "policy.safetensors")
    assert after.task.rules == before.task.rules
    assert after.curve[-1]["exploitability"] == pytest.approx(ended, abs=2e-3)


def test_a_sweep_over_small_games_is_still_finished(cli):
    folder = Path(shutil.copytree(FIXTURES / "sweep-v4", "old"))
    before = list(csv.DictReader((folder / "summary.csv").read_text().splitlines()))
    assert "4 done, 0 to run" in cli("sweep", folder / "sweep.yaml", "--out", folder).out
    after = list(csv.DictReader((folder / "summary.csv").read_text().splitlines()))
    assert all(old.items() <= new.items() for old, new in zip(before, after, strict=True))


def test_agents_and_a_log_of_the_fourth_release(cli):
    solved, model = load(FIXTURES / "solved-v4.safetensors"), f"sb3:{FIXTURES}/own-model-v4.zip"
    assert exploitability("tiny", solved).upper == pytest.approx(0.00007998, abs=1e-8)
    assert exploitability("tiny", load(model)).upper == pytest.approx(1.03077765, abs=1e-6)
    log = shutil.copy(FIXTURES / "text-log-v4.jsonl", "log")
    never_asked = TextActor(len)  # which would give no text
    found = audit("tiny", never_asked, choices=40, log=log, resume=True, name="a model")
    assert (found.lower, found.upper) == pytest.approx((1.0436, 2.3634), abs=1e-3)


def test_records_pickles_and_a_config_of_the_fourth_release():
    as_text, as_json = (FIXTURES / f"records-v4.{form}" for form in ("txt", "jsonl"))
    records = sd.Record.read_file(as_text)
    assert [it.to_text() for it in records] == as_text.read_text().splitlines()
    assert [it.to_json() for it in records] == as_json.read_text().splitlines()
    deck = sd.Deck("9 10 J Q K A", 3, 2, ["K", "J-Q", "9-9", "A-A"])
    rules = sd.Rules(wager=4, max_rounds=2, deck=deck)
    assert load_settings(FIXTURES / "config-v4.yaml").game == rules
    state = sd.State.from_hands(rules, ["9 9 K", "J A"]).apply(1)
    assert pickle.loads((FIXTURES / "values-v4.pickle").read_bytes()) == {
        "rules": rules,
        "state": state,
        "view": state.view(1),
        "record": sd.Record(state.apply(1)),
        "combination": 3,
    }


FRESH = sd.Rules(wager=6, max_rounds=2, deck=sd.Deck.read("2-6-7-8-9-10-K_suits2_hand3_K.6-10.K-K"))


@pytest.mark.parametrize(
    ("name", "stopped", "ended", "on_test"),
    [
        ("mmd-list", 0.71146012, 0.69160307, 0.55149285),  # `train:3` with `wager: 2`
        ("ppo-list", 0.97875689, 0.93298522, 0.84981537),
        ("own-list", 1.53434465, 1.45862988, 0.86361590),  # which plays its past selves too
        ("fresh", 1.43519749, 1.41937962, None),  # one game from `generate`
    ],
)
def test_runs_of_the_fifth_release_keep_their_games_and_go_on(cli, name, stopped, ended, on_test):
    folder = Path(shutil.copytree(FIXTURES / f"{name}-run-v5", name))
    before = read_agent(folder / "policy.safetensors")
    assert exploitability(before.task.rules, before.policy).upper == pytest.approx(
        stopped, abs=1e-6
    )
    run = train(resume=folder, quiet=True)
    assert read_agent(run.policy_file).task.rules == before.task.rules == read_rules(folder)
    assert run.exploitability.upper == pytest.approx(ended, abs=2e-3)
    assert run.curve[-1].get("held_out") == pytest.approx(on_test, abs=2e-3)


def test_a_sweep_over_lists_is_still_finished(cli):
    folder = Path(shutil.copytree(FIXTURES / "sweep-v5", "old"))
    before = list(csv.DictReader((folder / "summary.csv").read_text().splitlines()))
    assert "3 done, 0 to run" in cli("sweep", folder / "sweep.yaml", "--out", folder).out
    after = list(csv.DictReader((folder / "summary.csv").read_text().splitlines()))
    assert all(old.items() <= new.items() for old, new in zip(before, after, strict=True))


def test_a_policy_that_was_stored_game_by_game():
    agent = load(FIXTURES / "game-by-game-v5.safetensors")
    figures = [exploitability(it, agent).upper for it in ("tiny", "test-1")]
    assert figures == pytest.approx([0.4607, 0.47226834], abs=1e-6)
    with pytest.raises(sd.SmackdownError, match="test-2, 2 players is not one of them"):
        exploitability("test-2", agent)


def test_an_equilibrium_for_three_players():
    rules = sd.Rules.preset("tiny", num_players=3)
    found = exploitability(rules, load(FIXTURES / "solved-3p-v5.safetensors"))
    assert found.upper == pytest.approx(0.0000673, abs=1e-8)


def test_pickled_lists():
    lists = pickle.loads((FIXTURES / "lists-v5.pickle").read_bytes())
    assert {name: list(it) for name, it in lists.items()} == {
        "named": [sd.Rules.preset(f"train-{it}", wager=2) for it in range(3)],
        "own": [sd.Rules.preset("tiny"), FRESH],
        "plain": sd.games("test:2"),
    }
    assert Tables(lists["named"], 2).reset().observations.shape == (2, sd.observation_size("train"))


@pytest.mark.hf
def test_a_models_answers_are_not_asked_for_again(cli):
    folder = shutil.copytree(FIXTURES / "answers-v5", "old")
    words = "--rules", "tiny", "--deals", 100, "--out", folder, "--resume"
    done = cli("evaluate", f"hf:{FIXTURES / 'model-v5'}", *words)
    assert "to be asked 0 prompts" in done.err
    assert "Exploitability: 1.20378168 (exact)" in done.out
