"""Which game a config, a flag or a file means."""

import io
import json
from pathlib import Path
from unittest import mock

import pytest
from fastapi.testclient import TestClient

import smackdown_env as sd
from smackdown_training import read_rules
from smackdown_training.settings.reading import load_settings

OWN = "rules: bluff\nmax_rounds: 2\ndeck: {ranks: Q K A, hand_size: 1, combinations: [K, A-A]}\n"
RULES = sd.Rules(wager=4, max_rounds=2, deck=sd.Deck("Q K A", 4, 1, ["K", "A-A"]))


@pytest.fixture
def own(cli):
    (path := Path("own.yaml")).write_text(OWN)
    return path


def test_what_a_file_spells_out_stays_when_its_preset_is_named_again(own):
    assert load_settings(own, ["rules=bluff"]).game == RULES == read_rules(own)
    with pytest.raises(sd.SmackdownError, match="which rules=tiny would change"):
        load_settings(own, ["rules=tiny"])


def test_a_config_gives_the_rules_wherever_a_preset_does(cli, own, monkeypatch):
    report = json.loads(cli("evaluate", "eager", "--rules", own, "--deals", 9, "--json").out)
    assert sd.Rules.from_data(report["rules"]) == RULES
    assert "A-A" in cli("solve", "--rules", own, "--out", "solved").out
    assert "K, in place 0" in cli("explain", "nash", "K Q", "--rules", own).out
    assert "deck has 12 cards" in cli("positions", "--rules", own, "--count", 3).out
    monkeypatch.setattr("sys.stdin", io.StringIO("q\n"))
    assert "K, A-A" in cli("play", "--rules", own).out


def test_train_takes_the_flags_of_the_other_commands_and_its_folder_gives_the_rules(cli, own):
    small = "algorithm=mmd", "steps=1", "reports=1", "eval_deals=100", "pictures=false"
    cli("train", "--rules", own, "--players", 3, *small, "--out", "run")
    assert read_rules("run") == sd.Rules(3, wager=4, max_rounds=2, deck=RULES.deck)


def test_the_page_opens_at_the_game_of_a_config(cli, own, monkeypatch):
    served = []
    monkeypatch.setattr("uvicorn.Config", lambda app, **_: served.append(app))
    monkeypatch.setattr("uvicorn.Server", mock.Mock())
    cli("web", own, "--port", 0, "--no-browser")
    client = TestClient(served[0], base_url="http://127.0.0.1")
    table = client.get("/api/table", params=client.get("/api/offer").json()["home"]).json()
    assert (table["ranks"], table["wager"], table["turns"]) == (["Q", "K", "A"], 4, 4)
    assert [it["cards"] for it in table["combinations"]] == ["", "K", "A-A"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("deck: {ranks: 8,9,10}", "[brackets]"),
        ("deck: {ranks: 2-10 J Q K A}", "2 3 4 5 6 7 8 9 10"),
        ("deck:\n  combinations:\n  - K\n    - A-A\n", "line"),
        ("ranks: Q K A", "under deck"),
        ("rules: tiny\nwagr: 2", "did you mean 'wager'"),
        ("rules: tiny\nbet: 2", "unknown setting 'bet'"),
        ("rules: own.yaml", "from itself"),
        ("settings: {rules: tiny}\nseeds: [0]", "not the config of one run"),
        ("", "not the config of one run"),
    ],
)
def test_a_file_that_gives_no_clear_game_is_refused(refused, text, message):
    Path("own.yaml").write_text(text)
    assert message in refused("solve", "--rules", "own.yaml")


def test_an_exact_curve_that_cannot_be_had_is_refused(refused):
    wide = "num_players=3", "deck={combinations: [K, A]}", "exact_curve=true"
    assert "exact_curve" in refused("train", "algorithm=mmd", *wide)
    assert not Path("runs").exists()
