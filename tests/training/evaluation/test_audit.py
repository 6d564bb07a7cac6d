import dataclasses
import io
import os
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image
from sb3_contrib import RecurrentPPO

import smackdown_env as sd
from smackdown_agents import load
from smackdown_agents.sb3 import as_actor
from smackdown_agents.text import TextActor
from smackdown_env.game.series import Series
from smackdown_env.solver import exploitability, mistakes, value
from smackdown_training import audit
from support import DECLARE, ENV_ID, PASS, ROOT, Quirky

SHORT = sd.Rules.preset("bluff", max_rounds=2)


class Counting(sd.Actor):
    """`threshold:6-8`. Its copies share the count of its choices."""

    asked = []

    def act(self, view):
        self.asked.append(view)
        return DECLARE if view.combination >= 2 else PASS


@pytest.fixture
def asked():
    Counting.asked.clear()
    return Counting.asked


@pytest.mark.parametrize("rules", [SHORT, sd.Rules.preset("trap", max_rounds=3)])
def test_the_interval_and_the_score_hold_the_true_figures(rules):
    policy, nash = load("threshold:6-8"), load("nash", rules)
    found = audit(rules, Counting(), choices=4000)
    assert found.lower < exploitability(rules, policy).lower < found.upper < found.lower + 0.1
    truth = (value(rules, policy, nash).lower - value(rules, nash, policy).lower) / 2
    assert found.against_nash.mean == pytest.approx(truth, abs=found.against_nash.margin)
    assert found == audit(rules, policy, choices=4000)
    assert (
        np.nanmax(found.charts["declaring"][:, -7])
        == 0
        == 1 - np.nanmin(found.charts["declaring"][:, -6])
    )
    worst = found.mistakes[0]
    assert worst.should_declare == (worst.combination < 2) and worst.times > 9
    assert worst.loss == pytest.approx(mistakes(rules, policy, nash)[0].loss, abs=2 * worst.margin)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["eager", "random"])
def test_a_game_as_long_as_classic(name):
    found, truth = audit("classic", load(name), choices=5000), exploitability("classic", load(name))
    assert found.lower <= truth.upper and truth.lower <= found.upper < truth.upper + 0.1


def test_the_cap_holds_and_workers_change_nothing(asked):
    alone = audit(SHORT, Counting(), choices=300)
    assert 297 < len(asked) == alone.choices <= 300
    for workers in (2, 200):
        asked.clear()
        assert audit(SHORT, Counting(), choices=300, workers=workers) == alone
        assert len(asked) == alone.choices


def test_a_log_goes_on_from_wherever_it_was_cut_and_extends(asked, tmp_path):
    log, whole = tmp_path / "log", audit(SHORT, Counting(), choices=300)
    audit(SHORT, Counting(), choices=100, log=log, workers=3)
    for cut in (0, 20, 333, 1000):
        log.write_bytes(log.read_bytes()[: -cut or None])
        kept = log.read_bytes().count(b"\n") - 1
        asked.clear()
        assert audit(SHORT, Counting(), choices=300, log=log, resume=True) == whole
        assert len(asked) <= max(0, whole.choices - kept) + 9


def test_a_log_of_another_audit_is_refused_and_kept(tmp_path):
    log = tmp_path / "log"
    audit(SHORT, load("eager"), choices=20, log=log)
    before = log.read_bytes()
    for rules, agent, seed in [
        (SHORT, "never", 0),
        (sd.Rules(wager=1), "eager", 0),
        (SHORT, "eager", 1),
    ]:
        with pytest.raises(sd.SmackdownError, match="another audit"):
            audit(rules, load(agent), choices=99, seed=seed, log=log, resume=True)
    assert log.read_bytes() == before
    log.write_text("my notes")
    with pytest.raises(sd.SmackdownError, match="not an audit's log"):
        audit(SHORT, load("eager"), log=log)
    assert log.read_text() == "my notes"


ACTOR = """
import os, signal, smackdown_env as sd
class Mine(sd.Actor):
    asked = 0
    def act(self, view):
        self.asked += 1
        if self.asked == int(os.environ.get("KILL_AT", 0)):
            os.kill(os.getpid(), signal.SIGKILL)
        return sd.Action.DECLARE
"""
WORDS = "evaluate", "mine:Mine", "--rules", "bluff", "--max-rounds", "2"


def test_an_actor_in_the_commands(cli, refused, monkeypatch):
    Path("mine.py").write_text(ACTOR)
    out = cli(*WORDS, "--out", "out").out
    assert "1,998 choices" in out and "Against nash" in out and "Clearest mistakes" in out
    assert "exact" not in out.lower() and '"exact": true' not in Path("out/audit.json").read_text()
    assert Image.open("out/strategy.png").width > 800
    assert "Each match has 1,000 deals" in cli(*WORDS, "--against", "random").out
    assert "an actor plays" in cli("evaluate", "eager", *WORDS[2:], "--against", "mine:Mine").err
    assert "no part of an audit" in refused(*WORDS, "--choices", 99, "--against", "eager")
    assert "for 2 players" in refused(*WORDS, "--choices", 99, "--players", 3)
    assert "--choices" in refused("explain", "mine:Mine", "Q K 2 3 5")
    monkeypatch.setattr("sys.stdin", io.StringIO("h\nc\nq\n"))
    assert "is worth" in cli("play", "--against", "mine:Mine", *WORDS[2:], "--seed", 1).out


@pytest.mark.slow
def test_the_command_goes_on_after_a_kill(cli):
    Path("mine.py").write_text(ACTOR)
    command = [sys.executable, "-m", "smackdown_training", *WORDS, "--out", "out"]
    assert subprocess.run(command, env=os.environ | {"KILL_AT": "501"}).returncode == -9
    assert len(Path("out/choices.jsonl").read_text().splitlines()) == 1 + 500
    assert cli(*WORDS, "--out", "out", "--resume").out == cli(*WORDS).out
    assert len(Path("out/choices.jsonl").read_text().splitlines()) == 1 + 1998


@pytest.mark.parametrize("skip_forced", [False, True])
@pytest.mark.parametrize("rules", [SHORT, sd.Rules.preset("trap", max_rounds=2)])
def test_a_recurrent_model_remembers_what_it_did_in_its_env(tmp_path, rules, skip_forced):
    env = gymnasium.make(ENV_ID, rules=rules, opponent=load("never"), skip_forced=skip_forced)
    recurrent(env).save(tmp_path / "model.zip")
    model, actor = RecurrentPPO.load(tmp_path / "model.zip"), load(f"sb3:{tmp_path}/model.zip")
    redealt = 0
    for seed in range(30):
        (seen, info), memory, over = env.reset(seed=seed), None, False
        actor.reset()
        while not over:
            _, memory = model.predict(seen, memory, np.array([memory is None]))
            if info["action_mask"][DECLARE]:
                actor.act(view := env.unwrapped.current_view())
                np.testing.assert_allclose(actor._memory, memory, atol=1e-6)
                redealt += bool(view.past)
            seen, _, over, _, info = env.step(np.flatnonzero(info["action_mask"])[-1])
    assert redealt > 3


def recurrent(env):
    small = {"lstm_hidden_size": 4, "net_arch": []}
    return RecurrentPPO("MlpLstmPolicy", env, n_steps=8, batch_size=8, policy_kwargs=small)


def test_a_recurrent_model_plays_alike_each_time_and_forgets_between_deals():
    model = recurrent(gymnasium.make(ENV_ID, rules=SHORT, skip_forced=True))
    actor, afresh = as_actor(model), as_actor(model)
    assert audit(SHORT, actor, choices=99) == audit(SHORT, actor, choices=99, workers=8)
    actor.reset()
    game = Series(SHORT, np.random.default_rng(0), 4)
    for view in game.views([None, lambda _: DECLARE]):
        afresh.reset()
        actor.act(view), afresh.act(dataclasses.replace(view, past=(), memory=()))
        np.testing.assert_allclose(actor._memory, afresh._memory)
        game.play(DECLARE)

    model.policy.observation_space = gymnasium.spaces.Box(0, 1, (28,))
    with pytest.raises(sd.SmackdownError, match="skip_forced=True"):
        as_actor(model)
    assert as_actor(model, skip_forced=False).act(view) in (DECLARE, PASS)


def test_a_log_is_used_only_to_resume_and_only_for_the_same_agent(tmp_path):
    def bold(prompt):
        return "[call]" if "[call]" in prompt else "[declare]"

    class Reworded(TextActor):
        def prompt(self, view):
            return f"Hello. {super().prompt(view)}"

    class Mine(sd.Actor):
        def __init__(self, level):
            self.level, self.asked = level, 0

        def act(self, view):
            self.asked += 1
            return view.legal_actions()[-(len(view.hand) < self.level)]

    def unmarked(seed):
        policy = Quirky(seed)
        return lambda *seen: policy(*seen)

    pairs = {
        "answers": [unmarked(0), unmarked(1)],
        "level": [Mine(1), Mine(8)],
        "source": [
            TextActor(lambda it: bold(it)),
            TextActor(lambda it: "[fold]" if "[call]" in it else "[pass]"),
        ],
        "wording": [TextActor(bold), Reworded(bold)],
    }
    for differing, (first, second) in pairs.items():
        log = tmp_path / differing
        audit(SHORT, first, choices=20, log=log)
        with pytest.raises(sd.SmackdownError, match="resume=True"):
            audit(SHORT, first, choices=20, log=log)
        with pytest.raises(sd.SmackdownError, match=f"{differing} was"):
            audit(SHORT, second, choices=20, log=log, resume=True)
        audit(SHORT, first, choices=20, log=log, resume=True)


def test_lines_of_another_log_are_refused_and_a_last_line_needs_no_newline(asked, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    found = audit(SHORT, Counting(), choices=50, log=first)
    audit(SHORT, Counting(), choices=50, log=second, seed=1)
    whole = first.read_text()
    first.write_text(whole.strip())
    asked.clear()
    assert audit(SHORT, Counting(), choices=50, log=first, resume=True) == found
    assert (asked, first.read_text()) == ([], whole)
    for theirs in (second.read_text(), second.read_text().partition("\n")[2]):
        first.write_text(whole + theirs)
        with pytest.raises(sd.SmackdownError, match="another log"):
            audit(SHORT, Counting(), choices=50, log=first, resume=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["noisy", "rare leak", "not symmetric", "memory"])
def test_the_interval_holds_as_often_as_it_says(name):
    bench = runpy.run_path(str(ROOT / "benchmarks/audit_coverage.py"))
    policy = bench["policy_of"](bench["CHANCES"][name])
    _, held, width = bench["coverage"](bench["SHORT"], name, policy, choices=400, seeds=15)
    assert held >= 14 / 15
    assert width < 1


def test_there_is_nothing_to_resume_without_a_log():
    with pytest.raises(sd.SmackdownError, match="log="):
        audit("tiny", load("eager"), choices=200, resume=True)
