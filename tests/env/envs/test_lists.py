"""Every env, given a list of games."""

import copy
import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, seed_test
from scipy.stats import chisquare

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.batch import Tables
from smackdown_env.game.cards import format_cards, list_cards
from smackdown_env.solver import exploitability, value
from smackdown_training import Collector
from support import DRAW, ENV_ID, eagerly, play_out, random_legal, seeded

GAMES = [*sd.games("train:30"), *map(sd.Rules.preset, ("tiny", "trap", "bluff"))]
LAYOUT = sd.observation_layout("train")


class Watching:
    """A user's policy for any game, which keeps all that it is shown."""

    any_game = True

    def __init__(self):
        self.seen = set()

    def __call__(self, observations, masks):
        assert observations.shape[1] == sd.observation_size("train")
        self.seen |= {it.tobytes() for it in observations.round(4) + 0}
        return masks / masks.sum(axis=1, keepdims=True)


@pytest.mark.filterwarnings("ignore")
def test_the_upstream_checkers():
    api_test(seeded(sd.env("train:20")), 300)
    parallel_api_test(seeded(sd.parallel_env(GAMES)), 300)
    seed_test(lambda: sd.env("test"), 100)
    check_env(gymnasium.make(ENV_ID, rules="train", opponent=load("nash", "train")).unwrapped)


def test_any_list_has_the_same_observation():
    assert (
        sd.observation_size("train")
        == sd.observation_size([sd.Rules()])
        == LAYOUT["as_strong"].stop
    )
    assert sd.env(["tiny"]).observation_space("player_0") == sd.env("test").observation_space(
        "player_0"
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "from 1 to"),
        (["tiny", sd.Rules(3)], "players"),
        ([sd.Rules(deck=sd.Deck(combinations=list("23456789")))], "combinations"),
        ("train:1001", "1,000|1000"),
    ],
)
def test_what_is_no_list(given, message):
    for make in (sd.env, Tables):
        with pytest.raises(sd.SmackdownError, match=message):
            make(given)


def test_a_list_has_no_series():
    with pytest.raises(sd.SmackdownError, match="series"):
        gymnasium.make(ENV_ID, rules="train", series=5)


def test_a_house_rule_changes_every_game():
    assert {it.penalty for it in sd.env("train:9", penalty=3).rules} == {3}


def test_an_episode_is_of_the_game_that_it_names_and_can_be_chosen():
    env, drawn = sd.env(GAMES, render_mode="ansi"), Counter()
    env.reset(seed=0)
    for _ in range(400):
        env.reset()
        game = env.last()[-1]["game"]
        drawn[game] += 1
        deck, seen = GAMES[game].deck, env.last()[0]["observation"]
        assert format_cards(list_cards(np.rint(4 * seen[LAYOUT["deck"]]).astype(int))) == (
            format_cards(sorted(deck.cards))
        )
    assert chisquare([drawn[it] for it in range(len(GAMES))]).pvalue > 1e-3
    alone = sd.env("tiny", render_mode="ansi")
    for each in (env, alone):
        each.reset(seed=1, options={"rules": "tiny", "dealer": 0, "hands": ["A", "K"]})
    assert env.render() == alone.render() and env.last()[-1]["game"] == 30
    with pytest.raises(sd.SmackdownError, match="test-3"):
        env.reset(options={"rules": "test-3"})


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_copies_in_mid_game_go_on_alike(clone):
    env = sd.env("train")
    env.reset(seed=3), env.step(DRAW)
    twin = clone(env)
    assert play_out(env, eagerly) == play_out(twin, eagerly)
    tables, vector = Tables("train", 40, seed=0), gymnasium.make_vec(ENV_ID, 40, rules="train")
    tables.reset(), vector.reset(seed=0)
    for each in (tables, vector):
        each.step([DRAW] * 40)
        twin = clone(each)
        for _ in range(20):
            steps = [it.step([1] * 40) for it in (each, twin)]
            np.testing.assert_equal(*(it.observations if each is tables else it[0] for it in steps))


def test_the_compiled_engine_shows_what_the_plain_one_does():
    """Each of `Tables`' deals is played again in the AEC env, from the cards that it showed."""
    tables, env = Tables(GAMES, 200, seed=0, on_tie="end"), sd.env(GAMES, on_tie="end")
    steps, actions = [copy.deepcopy(tables.reset())], []
    for _ in range(60):
        actions.append(tables.random_actions().copy())
        steps.append(copy.deepcopy(tables.step(actions[-1])))
    assert len(set(steps[0].games)) > 25
    for table in range(200):
        end = next(at for at, it in enumerate(steps) if it.done[table])
        rules, hands, stock = GAMES[steps[0].games[table]], [None, None], []
        for at in range(end):
            cards = np.rint(4 * steps[at].observations[table, :13]).astype(int)
            player = steps[at].players[table]
            hands[player] = hands[player] or format_cards(list_cards(cards))
            if actions[at][table] == DRAW and at + 1 < end:
                stock.append((4 * steps[at + 1].observations[table, :13] - cards).argmax())
        dealer = 1 - int(steps[0].players[table])
        options = {"rules": rules, "dealer": dealer, "hands": hands, "stock": format_cards(stock)}
        env.reset(seed=0, options=options)
        for at in range(end):
            seen = env.last()[0]
            np.testing.assert_allclose(
                seen["observation"], steps[at].observations[table], atol=1e-6
            )
            assert seen["action_mask"].tolist() == steps[at].masks[table].tolist()
            env.step(actions[at][table])
        if all(hands):
            assert list(env.rewards.values()) == pytest.approx(steps[end].rewards[table])


def test_nothing_in_an_observation_depends_on_hidden_cards():
    env, rng = sd.env("train"), np.random.default_rng(0)
    for rules in sd.games("train:60"):
        size, cards = rules.deck.hand_size, rng.permutation(rules.deck.cards)
        seen = []
        for seed in range(4):
            hands = [format_cards(cards[:size]), None]
            chosen = {"rules": rules, "dealer": 1, "hands": hands}
            env.reset(seed=seed, options=chosen | {"stock": format_cards(cards[size:][:1])})
            for action in (DRAW, sd.Action.PASS, DRAW):
                env.step(action)
            seen.append(env.observe("player_0")["observation"].tolist())
        assert all(it == seen[0] for it in seen) and 0 <= min(seen[0]) <= max(seen[0]) <= 1


@pytest.mark.parametrize("game", ["tiny", "test-5", sd.Rules.preset("tiny", wager=0)])
def test_a_policy_is_shown_the_same_numbers_in_an_env_and_in_the_solver(game):
    solver, rng = Watching(), np.random.default_rng(0)
    exploitability(game, solver)
    known = np.array([np.frombuffer(it, np.float32) for it in solver.seen])
    env = sd.env([game, "test-1"], skip_forced=True)
    for seed in range(40):
        env.reset(seed=seed, options={"rules": game})
        for _, seen, mask, *_ in play_out(env, lambda mask: random_legal(mask, rng)):
            assert not mask[1] or np.abs(known - seen).max(axis=1).min() < 1e-4


def test_mean_payoffs_are_the_solvers_with_an_opponent_made_for_each_game():
    games, coin, nash = GAMES[:6], load("random"), load("nash", GAMES[:6])
    choices = Collector(games, 60_000).play(coin, np.random.default_rng(0), nash)
    envs = gymnasium.make_vec(ENV_ID, 6000, rules=games, opponent=nash, on_tie="end")
    info, rng = envs.reset(seed=0)[1], np.random.default_rng(0)
    played, won, going = info["game"].copy(), np.zeros(6000), np.ones(6000, bool)
    while going.any():
        actions = (rng.random((6000, 3)) * info["action_mask"]).argmax(axis=1)
        _, rewards, over, _, info = envs.step(actions)
        won += rewards * going
        going &= ~over
    assert set(choices.games) == set(range(6))
    for at, rules in enumerate(games):
        its, own = load("nash", rules), won[played == at]
        exact = (value(rules, coin, its).upper - value(rules, its, coin).upper) / 2
        assert own.mean() == pytest.approx(exact, abs=4 * own.std() / len(own) ** 0.5)


def test_a_policy_for_one_deck_is_refused_at_a_list_of_others():
    with pytest.raises(sd.SmackdownError, match="deck"):
        gymnasium.make(ENV_ID, rules="train", opponent=load("mmd-bluff")).reset(seed=0)
    with pytest.raises(sd.SmackdownError, match="deck"):
        exploitability("test:3", load("mmd-bluff"))
