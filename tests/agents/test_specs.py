import shutil
from pathlib import Path

import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_agents.files import read_agent
from smackdown_agents.kinds import PRETRAINED
from smackdown_agents.scripted import thresholds
from smackdown_env.game.cards import count_ranks, parse_cards
from smackdown_env.game.choices import assorted_choices
from smackdown_env.solver import exploitability
from smackdown_env.solver.equilibria.generation import best_threshold
from smackdown_training.matches import play_match
from smackdown_training.settings.reading import load_settings
from support import FIXTURES, ROOT

HANDS = ["2 3 5 J A", "2 4 5 J A", "Q K 5 J A", "A A 5 J 2"]
SEEN = sd.decision_observations("trap", [count_ranks(parse_cards(hand)) for hand in HANDS], 0)


@pytest.mark.parametrize(
    ("spec", "declares"),
    [
        ("random", [0, 0.5, 0.5, 0.5]),
        (" Eager", [0, 1, 1, 1]),
        ("never", [0, 0, 0, 0]),
        ("threshold:Q-K", [0, 0, 1, 1]),
        ("Threshold:k q", [0, 0, 1, 1]),
        ("threshold:dirty_play", [0, 0, 1, 1]),
        ("threshold:Double ace", [0, 0, 0, 1]),
        ("smackdown_env.policies.policy:EAGER", [0, 1, 1, 1]),
    ],
)
def test_scripted_agents(spec, declares):
    assert load(spec)(*SEEN).tolist() == [[0, chance, 1 - chance] for chance in declares]


@pytest.mark.parametrize("spec", ["random", "threshold:2-4", "nash", "ppo-trap"])
def test_every_kind_of_agent_draws_when_it_must(spec):
    env = sd.env("trap")
    env.reset(seed=0, options={"hands": ["A A Q K", "A A Q K"]})
    seen = env.last()[0]
    assert load(spec, "trap")(seen["observation"][None], seen["action_mask"][None]).tolist() == [
        [1, 0, 0]
    ]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("eagre", "did you mean 'eager'"),
        ("", "unknown agent"),
        ("x" * 5000, "unknown agent"),
        ("runs/12:30", "existing run folder"),
        ("threshold:Q-Q", "2-4, 6-8"),
        ("threshold:Q-K/", "or two such as"),
        ("threshold:", "2-4, 6-8"),
        ("no_such_module:policy", "No module named"),
        ("math:tau", "callable"),
        ("math:nothing", "has no attribute"),
        ("sb3:missing.zip", "no SB3 model"),
        (str(FIXTURES), "not a run folder"),
        (str(FIXTURES / "run-v1/model.zip"), "use sb3:"),
        (7, "text or a path"),
    ],
)
def test_bad_specs(spec, message):
    with pytest.raises(sd.SmackdownError, match=message):
        load(spec)


def test_our_names_and_prefixes_are_ours(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    Path("chat.py").write_text("raise SystemExit('imported')")
    with pytest.raises(sd.SmackdownError, match="OPENAI_BASE_URL"):
        load("chat:llama3")
    shutil.copy(PRETRAINED["ppo-trap"], "known")
    assert isinstance(load("known", "trap"), sd.Pool)
    assert load("./known").made_for == sd.Rules.preset("trap")


@pytest.mark.parametrize("name", ["мой агент", "os:system"])
def test_a_path_that_exists_is_a_path(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(PRETRAINED["ppo-trap"], name)
    assert np.array_equal(load(name, "trap")(*SEEN), load("ppo-trap", "trap")(*SEEN))


def test_nash_follows_the_rules_in_play():
    assert exploitability("trap", load("nash", "trap")).upper <= 1e-6
    counts = [count_ranks(parse_cards(hand)) for hand in HANDS]
    classic = load("nash", "classic")
    assert classic(*sd.decision_observations("classic", counts, 0))[:, 1].tolist() == [0, 1, 1, 1]
    for own, other in (("tiny", "test-5"), ("test-5", "tiny"), ("classic", "trap")):
        with pytest.raises(sd.SmackdownError, match="another game"):
            seen = assorted_choices(sd.env(other).rules)
            load("nash", own)(seen, np.tile([0, 1, 1], (len(seen), 1)))
    with pytest.raises(sd.SmackdownError, match="only for a small deck"):
        load("nash", sd.Rules(num_players=3))
    with pytest.raises(sd.SmackdownError, match="smackdown solve"):
        load("nash", sd.Rules(penalty=1))


@pytest.mark.parametrize("spec", ["ppo-trap", FIXTURES / "run-v1"])
def test_an_agent_plays_under_other_rules_with_a_note(spec):
    rules = sd.Rules(num_players=5)
    with pytest.warns(UserWarning, match="was made for .* and is playing classic, 5 players"):
        policy = load(spec, rules)
    assert play_match(rules, policy, load("random"), deals=5000).overall.win > 0.05


@pytest.mark.parametrize(
    ("name", "most"),
    [("ppo-classic", 0.002), ("ppo-trap", 0.003), ("mmd-trap", 0.0007), ("mmd-bluff", 0.01)],
)
def test_pretrained_agents_at_two_players(name, most):
    assert exploitability(name[4:], load(name)).upper <= most


@pytest.mark.slow
@pytest.mark.parametrize("players", [3, 4, 6])
def test_pretrained_agents_at_larger_tables(players):
    rules = sd.Rules.preset("trap", num_players=players)
    assert 0 < exploitability(rules, load(f"mmd-trap-{players}p")).upper <= 0.001


def test_an_agent_that_knows_no_wager_never_bluffs_and_calls_with_a_combination():
    counts = [count_ranks(parse_cards(hand)) for hand in HANDS]
    old = load("adapted:ppo-trap", "bluff")
    bets = old(*sd.decision_observations("bluff", counts, 0))
    assert bets.tolist() == load("ppo-trap")(*SEEN).tolist()
    answers = old(*sd.decision_observations("bluff", counts, 0, answering=True))
    assert answers[:, 1].tolist() == [0, 1, 1, 1]


def test_an_agent_made_for_a_wager_declares_as_it_would_bet():
    counts = [count_ranks(parse_cards(hand)) for hand in HANDS]
    agent = load("adapted:mmd-bluff", "trap")
    bets = load("mmd-bluff")(*sd.decision_observations("bluff", counts, 0))[:, 1]
    assert agent(*SEEN)[:, 1].tolist() == [0, *bets[1:]]


def test_the_pretrained_agent_at_four_players():
    rules = sd.Rules.preset("trap", num_players=4)
    for opponent in (load("eager"), *thresholds(rules).values()):
        score = play_match(rules, load("ppo-trap-4p", rules), opponent).overall
        assert score.mean > score.margin


def test_pretrained_agents_carry_their_commands():
    assert len(PRETRAINED) == 14
    for name, path in PRETRAINED.items():
        config = f"configs/{name.removeprefix('ppo-')}.yaml"
        assert read_agent(path).command.startswith(f"smackdown train --config {config}")
        assert load_settings(ROOT / config).game == read_agent(path).task.rules


@pytest.mark.slow
def test_the_best_agent_from_rewards_has_its_published_figure():
    assert round(exploitability("test", load("mmd-large")).upper, 3) == 0.040


@pytest.mark.parametrize("game", ["tiny", "test-3"])
def test_the_best_threshold_rule_has_a_spec(game):
    words = ["any", *sd.Rules.preset(game).deck.combinations, "Never"]
    every = [load(f"threshold:{bets}/{calls}", game) for bets in words for calls in words]
    best = min(exploitability(game, it).upper for it in every)
    assert best == pytest.approx(best_threshold(sd.Rules.preset(game)))


def test_the_first_threshold_is_to_declare_and_the_second_to_call():
    policy, drawn = load("threshold:any / A", "tiny"), sd.State.from_hands("tiny", ["Q Q", "K"])
    assert policy(drawn.observation(0), [0, 1, 1])[1] == 1
    assert policy(drawn.apply(sd.Action.DECLARE).observation(1), [0, 1, 1])[1] == 0
