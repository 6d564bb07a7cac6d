import hashlib
import json
import signal
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image
from torch import nn

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load, population
from smackdown_agents.bayes import Bayes
from smackdown_agents.files import read_agent
from smackdown_agents.styles import POPULATIONS
from smackdown_env.game.cards import count_ranks, parse_cards
from smackdown_env.game.encodings import WithMemory
from smackdown_env.game.series import Series
from smackdown_env.policies.seating import move_of
from smackdown_env.solver import best_response, exploitability, value
from smackdown_env.solver.grading.explanation import explain
from smackdown_training import regret
from smackdown_training.playing.coach import Coach
from smackdown_training.playing.human_game import HumanGame, Position
from smackdown_training.runs.trainee import Trainee
from support import DECLARE, ENV_ID, PASS

SHORT = sd.Rules.preset("bluff", max_rounds=2)


class Bold(sd.Actor):
    def __init__(self):
        self.pasts = []

    def act(self, view):
        self.pasts.append(len(view.past))
        assert len(view.observation) == sd.observation_size(view.rules, series=5)
        return DECLARE


def true_regret(rules, policy, opponent):
    wins = (value(rules, policy, opponent).lower - value(rules, opponent, policy).lower) / 2
    return best_response(rules, opponent).value.lower - wins


@pytest.mark.parametrize(
    "rules",
    [SHORT, sd.Rules.preset("trap", max_rounds=3), pytest.param("classic", marks=pytest.mark.slow)],
)
def test_a_fixed_policys_regret_is_known(rules):
    members, eager = [load("style:6,2,0.3,0.5"), load("random")], load("eager")
    truth = np.average([true_regret(rules, eager, it) for it in members], weights=[3, 1])
    for agent, episodes in ((eager, 8000), (actor := Bold(), 400)):
        found = regret(rules, agent, sd.Pool(members, [3, 1]), series=5, episodes=episodes)
        assert found.mean == pytest.approx(truth, abs=1.5 * found.margin)
        assert np.mean(found.by_deal) == pytest.approx(found.mean)
        exposure = pytest.approx(exploitability(rules, eager).upper, abs=0.003)
        assert found.exposure == (None if agent is actor else exposure)
    assert set(actor.pasts) == set(range(5))


def test_the_best_response_has_no_regret():
    opponent = load("style:Q-K,6-8,0.2,0.5,0.05")
    assert regret(SHORT, best_response(SHORT, opponent).policy, opponent, episodes=20).mean < 1e-12


def test_a_style_does_what_its_numbers_say():
    hands = [
        count_ranks(parse_cards(it)) for it in ("2 3 5 7 J", "2 4 5 7 J", "6 8 5 7 J", "A A 5 7 J")
    ]
    bets, calls = (
        load("style: 2, 1, 0.25, 0.5, 0.1")(*sd.decision_observations("bluff", hands, 0, answering))
        for answering in (False, True)
    )
    assert bets[:, 1] == pytest.approx([0.3, 0.1, 0.9, 0.5])
    assert calls[:, 1] == pytest.approx([0.1, 0.9, 0.9, 0.9])
    for wrong in ("style:", "style:1,2,0,5,0,5", "style:9,1,0,0", "style:1,1,nan,0"):
        with pytest.raises(sd.SmackdownError, match="not a style"):
            load(wrong)


def test_the_populations_never_change():
    assert [len(population(it, SHORT).policies) for it in ("known", "unseen")] == [12, 6]
    assert hashlib.sha256(repr(POPULATIONS).encode()).hexdigest()[:8] == "d760dbe3"


def test_bayes_posterior_is_calibrated_and_it_learns():
    members = [load("style:1,1,0.3,0.2,0.2"), load("style:2,5,0.1,0.4,0.2")]
    bayes, rng, beliefs = Bayes(SHORT, sd.Pool(members)), np.random.default_rng(0), []
    for episode in range(1000):
        game = Series(SHORT, rng, 2)
        while game.showdown is None or game.go_on():
            agent = members[episode % 2] if game.mover else load("random")
            game.play(move_of(agent, game, rng) if game.has_choice else PASS)
        beliefs.append(bayes.recalling(game.view(0).past, None).belief[episode % 2])
    # For a true posterior, the mean belief in the truth is the mean sum of squared beliefs.
    beliefs = np.array(beliefs)
    assert beliefs.mean() == pytest.approx(np.mean(beliefs**2 + (1 - beliefs) ** 2), abs=0.015)
    assert beliefs.mean() > 0.5 + 3 * beliefs.std() / len(beliefs) ** 0.5, "the prior is a half"
    found = regret(SHORT, load("bayes", SHORT), population("known", SHORT), series=30, episodes=40)
    assert np.mean(found.by_deal[-10:]) < found.by_deal[0] / 2
    assert found.exposure > 0.2


def test_a_text_actor_reads_the_past(cli):
    Path("reader.py").write_text("def ask(it):\n    return '[pass]' if 'Deal 2:' in it else '?'")
    words = "--rules", "bluff", "--max-rounds", 2, "--series", 7, "--episodes", 2, "--json"
    report = json.loads(cli("evaluate", "text:reader:ask", *words, "--against", "never").out)
    assert report["regrets"]["never"]["unreadable"] == 2 * 2 * 2
    assert Image.open(next(Path("runs").glob("*/regret.png"))).width > 600


def test_an_agent_for_series_plays_a_single_deal_as_a_first_one():
    agent, hand = load("ppo-bluff-series"), [count_ranks(parse_cards("2 4 5 7 J"))]
    env = gymnasium.make(ENV_ID, rules="bluff", series=50, skip_forced=True)
    seen, info = env.reset(options={"dealer": 1, "hands": ["2 4 5 7", None], "stock": "J"})
    with pytest.warns(UserWarning, match="ppo-bluff-series is for series"):
        in_one_deal = explain("bluff", agent, "2 4 5 7 J", equilibrium=False).declares
    assert agent(seen, info["action_mask"])[1] == pytest.approx(in_one_deal)
    with pytest.raises(sd.SmackdownError, match="takes the 59 numbers"):
        agent(*sd.decision_observations("bluff", hand, 0))


@pytest.mark.slow
def test_the_pretrained_agent_beats_nash_at_reading_unseen_opponents():
    unseen = population("unseen", "bluff")
    ours, nashs = (
        regret("bluff", load(it, "bluff"), unseen) for it in ("ppo-bluff-series", "nash")
    )
    assert ours.mean + ours.margin < 0.4 * (nashs.mean - nashs.margin)


@pytest.mark.parametrize("name", ["bayes", "ppo-bluff-series"])
@pytest.mark.slow
def test_a_persons_opponent_learns_and_the_coach_follows(name):
    game = HumanGame(sd.Rules.preset("bluff"), [(name, load(name, "bluff"))], seed=0)
    first = game.policies[0]
    while game.deals < 30:
        while game.position:
            game.move(DECLARE if sd.best_combination(game.position.hand) >= 6 else sd.Action.PASS)
        game.deal()

    def wins(agent):
        person = load("threshold:Q-K")
        return (value("bluff", agent, person).lower - value("bluff", person, agent).lower) / 2

    assert wins(game.policies[0]) > wins(first) + 0.1
    coach, waiting = Coach(game.rules, load("eager")), Position("A A 2 3 5", 0, None)
    before, after = (coach.weigh(waiting, [it]).pass_value for it in (first, game.policies[0]))
    assert abs(after - before) > 0.1


SMALL = {
    "rules": SHORT,
    "series": 4,
    "opponents": "known",
    "eval_deals": 200,
    "reports": 2,
    "quiet": True,
}


@pytest.mark.parametrize("algorithm", ["ppo", pytest.param("dqn", marks=pytest.mark.slow)])
def test_training_on_series_resumes_exactly(cli, monkeypatch, algorithm):
    settings = SMALL | {"algorithm": algorithm, "steps": 3072, "tables": 64, "batch_size": 128}
    whole, update = st.train(out="whole", **settings), Trainee.update
    assert all("regret" in row for row in whole.curve)
    assert whole.policy.encoding == load("sb3:whole/model.zip").encoding == WithMemory(4)

    def stopping(trainee):
        update(trainee)
        if trainee.steps == 1024:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Trainee, "update", stopping)
    with pytest.raises(KeyboardInterrupt):
        st.train(out="cut", **settings)
    assert "last deal" in cli("train", "--resume", "cut").out
    assert (
        read_agent(Path("cut/policy.safetensors")).curve[-1]["regret"] == whole.curve[-1]["regret"]
    )


def test_a_users_learner_can_train_on_series(cli):
    class Mine(st.Learner):
        def update(self, progress):
            return 10

        def policy(self):
            size = sd.observation_size(self.rules, self.settings.series)
            return st.module_policy(self.rules, nn.Linear(size, 3), series=self.settings.series)

        state = restore = lambda *_: {}

    assert st.train(algorithm=Mine, steps=20, exact=False, **SMALL).curve[-1]["regret"] > 0.1


@pytest.mark.parametrize(
    ("words", "message"),
    [(["algorithm=mmd", "opponents=known"], "cannot learn series"), ([], "opponents=known")],
)
def test_what_cannot_train_on_series(refused, words, message):
    assert message in refused("train", "rules=bluff", "series=50", *words)


def test_a_rare_member_of_a_pool_is_always_played_and_weighted_exactly():
    nash, never = load("nash", SHORT), load("never")
    truth = true_regret(SHORT, nash, never) / 20 + 19 * true_regret(SHORT, nash, nash) / 20
    pool = sd.Pool([nash, never], [19, 1])
    found = [regret(SHORT, nash, pool, episodes=20, seed=it, exposure=False) for it in range(20)]
    assert sum(abs(it.mean - truth) < it.margin for it in found) >= 19
    assert all(it.by_opponent[1].mean > 0.2 > it.by_opponent[0].mean for it in found)


def test_exposure_has_an_interval():
    known, bayes = population("known", SHORT), load("bayes", SHORT)
    a, b = (regret(SHORT, bayes, known, series=8, episodes=60, seed=it) for it in (0, 1))
    assert 0 < abs(a.exposure - b.exposure) < a.exposure_margin + b.exposure_margin < 0.2


def test_bayes_reads_each_deal_of_a_series_once(monkeypatch):
    read, likelihoods = [], Bayes._likelihoods_of
    monkeypatch.setattr(Bayes, "_likelihoods_of", lambda *it: read.append(1) or likelihoods(*it))
    regret(SHORT, load("bayes", SHORT), load("random"), series=40, episodes=2, exposure=False)
    assert len(read) == 2 * 39


def test_too_many_series_get_a_line_about_episodes():
    with pytest.raises(sd.SmackdownError, match="episodes must be"):
        regret(SHORT, load("eager"), load("eager"), series=1, episodes=20_000_000)
