"""Another deck, through the learners, the graders and the commands."""

import io
import json
from pathlib import Path

import pytest

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load, save
from smackdown_env.solver import best_response, exploitability, value
from smackdown_training.matches import play_match
from smackdown_training.settings.reading import load_settings

# An odd pack, whose stock runs out, with ranks in no combination and a long ladder.
LADDER = ["9", "J", "Q", "9-9", "9-J", "J-J", "J-Q", "Q-Q", "9-J-Q"]
ODD = sd.Rules(wager=2, deck=sd.Deck("2 3 9 J Q", 3, 4, LADDER))
SMALL = {"eval_deals": 200, "reports": 1, "quiet": True, "pictures": False}


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "mmd", "steps": 3e5, "pictures": True},
        {"algorithm": "nfsp", "steps": 3e5},
        {"algorithm": "psro", "steps": 3e5, "oracle_steps": 3e4, "match_deals": 2000},
        {"algorithm": "ppo", "steps": 4e4, "tables": 256, "batch_size": 512},
        *(
            pytest.param({"algorithm": it, "steps": 2e5, "tables": 256}, marks=pytest.mark.slow)
            for it in ("a2c", "dqn")
        ),
    ],
    ids=lambda it: it["algorithm"],
)
def test_every_learner_learns_and_is_stored(cli, settings):
    run = st.train(rules=ODD, out="run", **SMALL | settings)
    assert run.exploitability == pytest.approx(exploitability(ODD, load("run")))
    assert run.exploitability.upper < run.curve[0]["exploitability"]
    assert st.train(resume="run", quiet=True).settings.game == ODD
    plain = exploitability(ODD, lambda *seen: run.policy(*seen))
    assert plain == pytest.approx(run.exploitability, abs=1e-6), "it is as symmetric as it says"
    if Path("run/model.zip").exists():
        assert exploitability(ODD, load("sb3:run/model.zip")) == pytest.approx(plain, abs=1e-5)
        with pytest.raises(sd.SmackdownError, match="made for the deck"):
            load("sb3:run/model.zip", "bluff")


@pytest.mark.parametrize("rules", [ODD, sd.Rules.preset("tiny")])
def test_audits_regret_and_matches_hold_the_exact_figures(rules, tmp_path):
    agent, rival = load("style:2,3,0.2,0.3", rules), load("style:1,1,0.5,0", rules)
    found = st.audit(rules, agent, choices=3000)
    assert found.lower < exploitability(rules, agent).lower < found.upper < found.lower + 0.3
    wins = (value(rules, agent, rival).lower - value(rules, rival, agent).lower) / 2
    played = play_match(rules, agent, rival).overall
    assert played.mean == pytest.approx(wins, abs=1.5 * played.margin)
    response, most = best_response(rules, rival)
    short = st.regret(rules, agent, rival, series=5)
    assert short.mean == pytest.approx(most.lower - wins, abs=1.5 * short.margin)
    timid = load("style:2,2,0,0", rules)
    adapting = st.regret(rules, load("bayes", rules), timid, series=9, episodes=9)
    assert 0 <= adapting.mean < 1 and adapting.exposure > 0
    save(response, tmp_path / "it", rules)
    assert exploitability(rules, load(tmp_path / "it")) == exploitability(rules, response)


def test_a_config_spells_a_deck_out(cli, refused):
    deck = (
        "deck:\n  Ranks: Q K A\n  suits: 4\n  hand-size: 1\n  combinations: [k, A, K-A, K-K-A, A-A]"
    )
    Path("config.yaml").write_text(f"wager: 4\npenalty: 1\nmax_rounds: 2\n{deck}")
    assert load_settings(Path("config.yaml")).game == sd.Rules.preset("tiny")
    assert "deck" not in load_settings(None).to_yaml()
    assert "hidden by" in refused("train", "deck={combinations: [A-A, A]}")
    assert "not a deck such as" in refused("evaluate", "eager", "--deck", "Q K A")


def test_the_commands_take_a_deck(cli, monkeypatch):
    game = "--deck", ODD.deck, "--wager", 2
    report = json.loads(cli("evaluate", "random", *game, "--deals", 99, "--json").out)
    assert sd.Rules.from_data(report["rules"]) == ODD
    assert report["exploitability"]["upper"] == exploitability(ODD, load("random")).upper
    assert "9-J-Q" in cli("solve", *game, "--tolerance", 0.01, "--out", "solved").out
    assert "J-Q, in place 0" in cli("explain", "solved", "2 3 3 J Q").out
    assert "nash" in cli("tournament", "nash", "threshold:A", "--rules", "tiny", "--deals", 99).out
    monkeypatch.setattr("sys.stdin", io.StringIO("h\nq\n"))
    assert "K, A, K-A, K-K-A, A-A" in cli("play", "--rules", "tiny", "--seed", 0).out
    larger = cli("evaluate", "random", "--rules", "tiny", "--players", 3, "--deals", 999)
    assert "1.46217292 (exact)" in larger.out
