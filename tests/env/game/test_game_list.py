"""A list is arrays inside, and must behave as the Python list of its `Rules` would."""

import dataclasses
import pickle

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.batch import Tables
from smackdown_env.game.lists import GameList, decks_in_common, games_in_common, same_house_rules
from smackdown_env.game.naming import describe_rules
from smackdown_env.game.task import Task
from smackdown_training import Collector
from support import ENV_ID, any_rules, own_rules

CHANGES = [{}, {"penalty": 0}, {"num_players": 3}, {"max_rounds": 1}, {"deck": {"suits": 4}}]


def made_anew(rules, changes):
    """With every check, and nothing kept from a list."""
    deck = sd.Deck(**dataclasses.asdict(rules.deck) | changes.get("deck", {}))
    return dataclasses.replace(rules, **changes | {"deck": deck})


@pytest.mark.parametrize("changes", CHANGES, ids=str)
def test_a_shipped_list_is_its_games_with_the_house_rules(changes):
    plain = [made_anew(it, changes) for it in sd.games("validation")]
    games = GameList("validation", changes)
    assert list(games) == plain and games[-1] == plain[-1] and games[5:9] == tuple(plain[5:9])
    assert len(games.shapes) < len(games)
    for ours, theirs in zip(games, plain, strict=True):
        assert (ours.turns, ours.deck.size) == (theirs.turns, theirs.deck.size)
        assert ours.deck.needs.tolist() == theirs.deck.needs.tolist()
    assert games == GameList(plain) == pickle.loads(pickle.dumps(games)) != GameList(plain[::-1])
    assert hash(games) == hash(GameList(plain))
    with pytest.raises(IndexError):
        games[200]


@given(
    any_rules() | own_rules(),
    st.lists(st.sampled_from([0.0, -0.0, 0.5, 2.0]), min_size=1, max_size=4),
)
def test_any_games_come_back_as_they_went_in(rules, penalties):
    plain = [dataclasses.replace(rules, penalty=it) for it in penalties] * 2
    plain.append(sd.Rules(rules.num_players))
    games = GameList(plain)
    assert list(games) == plain and sd.Rules(stake=0.123) not in games
    assert all(it in games and games.number_of(it) == plain.index(it) for it in plain)


def test_a_game_that_a_house_rule_leaves_undecided_is_found_among_others_of_its_shape():
    fine, never = (sd.Deck("Q K A", 4, 1, [it]) for it in ("A", "A-A-A"))
    games = GameList([sd.Rules(deck=it) for it in (fine, fine, never)])
    assert len(games.shapes) == 1 and len(GameList.of(games, {"max_rounds": 2})) == 3
    with pytest.raises(sd.SmackdownError, match="game 2 of the list: a deal can never"):
        GameList.of(games, {"max_rounds": 1})


def test_what_lists_have_in_common():
    train, large, mild = (
        GameList("train"),
        GameList("large:3000"),
        GameList("train", {"penalty": 0}),
    )
    assert games_in_common(large, train) == decks_in_common(mild, large) == 1000
    assert games_in_common(mild, train) == sum(it.penalty == 0 for it in sd.games("train"))
    assert decks_in_common(GameList(["classic", "test-0"]), GameList(["trap", "train-0"])) == 0
    assert same_house_rules(train, large) and not same_house_rules(mild, large)


def test_the_names_of_large():
    names = ["large-7", "large-1000", "validation-199"]
    told = [describe_rules(sd.Rules.preset(it)).partition(",")[0] for it in names]
    assert told == ["train-7", *names[1:]]
    for wrong in ("large-50000", "large-01", "large:50001", "large:0", "validation-200"):
        with pytest.raises(sd.SmackdownError, match=r"large-49999|50,000"):
            sd.env(wrong)


@pytest.mark.filterwarnings("ignore:mmd-train was made for train")
def test_large_is_played_with_few_of_its_games_ever_made(monkeypatch):
    made, make = [], sd.Deck.from_counts
    monkeypatch.setattr(sd.Deck, "from_counts", lambda *it: made.append(it) or make(*it))
    task = Task.of("large", {"penalty": 0}).in_stakes()
    assert pickle.loads(pickle.dumps(task)) == task and len({task, Task.of("large")}) == 2
    assert games_in_common(task.games, Task.of("test").games) == 0
    assert task.games.number_of("large-49999") == 49_999
    assert Tables(task, 64, seed=0).reset().games.max() > 40_000
    Collector(task, 8).play(load("mmd-train", "large"), np.random.default_rng(0))
    gymnasium.make_vec(ENV_ID, 8, rules=task.games, opponent=load("nash", task)).reset(seed=0)
    assert len(made) < 3000


@pytest.mark.parametrize("players", [2, 3])
def test_tables_show_at_large_what_the_plain_engine_does(players):
    tables = Tables("large:9000", 40, seed=0, skip_forced=True, num_players=players)
    env = sd.env(tables.rules)
    tables.reset()
    step = tables.step(tables.random_actions())
    for table in range(40):
        state = tables.current_state(table)
        env.reset(options={"state": state})
        assert env.last()[-1]["game"] == step.games[table]
        seen = env.observe(env.agent_selection)["observation"]
        np.testing.assert_allclose(step.observations[table], seen, atol=1e-6)
