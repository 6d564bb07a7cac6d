import copy
import dataclasses
import pickle
import shlex

import gymnasium
import numpy as np
import pytest
from hypothesis import given

import smackdown_env as sd
from smackdown_agents import TextActor, load
from smackdown_env.batch import Tables
from smackdown_env.game.observation import public_facts
from smackdown_env.solver.grading.figures import exploitability
from support import ENV_ID, own_rules

TINY_DECK = sd.Rules.preset("tiny").deck


def test_a_deck_is_a_value_however_it_is_typed():
    typed = sd.Deck(["a", "Q", "k"], 4, 1, ["k", "A", "A K", "a-k-k", ["A", "A"]])
    assert typed == TINY_DECK == sd.Deck.read(str(typed).lower()) == copy.deepcopy(typed)
    assert (typed.ranks, typed.combinations) == (("Q", "K", "A"), ("K", "A", "K-A", "K-K-A", "A-A"))
    assert sd.Rules(deck=str(sd.Deck())) == sd.Rules()
    assert sd.Deck().ladder == tuple(sd.Combination)


@given(own_rules())
def test_any_deck_is_one_safe_word_and_its_observations_lie_from_0_to_1(rules):
    word = str(rules.deck)
    assert sd.Deck.read(word) == rules.deck and shlex.quote(word) == word
    assert pickle.loads(pickle.dumps(rules)) == rules == sd.Rules.from_data(rules.to_data())
    assert 0 <= public_facts(rules).min() <= public_facts(rules).max() <= 1
    extra = max(0, len(rules.deck.combinations) - 7)
    assert sd.observation_size(rules) == 27 + bool(rules.wager) + extra


def test_the_largest_stock_still_lies_from_0_to_1():
    assert public_facts(sd.Rules(deck=sd.Deck(hand_size=1))).max() == 1


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"ranks": "Q Q K"}, "each rank of the deck once"),
        ({"ranks": ""}, "each rank"),
        ({"ranks": "2-10 J Q K A"}, "'2 3 4 5 6 7 8 9 10' for all.*'2 10' for just"),
        ({"ranks": "10-A"}, "'10 J Q K A' for all"),
        ({"ranks": "7 - A"}, "may mean a range"),
        ({"ranks": "A\u2013J"}, "may mean a range"),
        ({"ranks": ["9-J", "Q", "K", "A"]}, "may mean a range"),
        ({"ranks": {"Q": 2, "K": 4, "A": 4}}, "mapping or a set"),
        ({"combinations": [{"K": 2}]}, "'Q K K'"),
        ({"combinations": [{"K", "A"}]}, "mapping or a set"),
        ({"combinations": {"A-A": 3, "K": 1}}, "must be a list"),
        ({"combinations": frozenset(["A-A", "K"])}, "must be a list"),
        ({"combinations": ["K A-A"]}, "one combination or several"),
        ({"suits": 5}, "from 1 to 4"),
        ({"hand_size": 6}, "leave no stock"),
        ({"hand_size": 10**30}, "leave no stock"),
        ({"combinations": []}, "1 to 14"),
        ({"combinations": "K A"}, "must be a list"),
        ({"combinations": ["K", ""]}, "at least one card"),
        ({"combinations": ["J"]}, "0 cards of rank J"),
        ({"combinations": ["A-A-A-A-A"]}, "4 cards of rank A"),
        ({"combinations": ["Q-Q-Q-Q-K-K-K"]}, "more than 6 cards"),
        ({"combinations": ["K-A", "K"]}, "K-A is always hidden by the higher combination K"),
        ({"combinations": ["K", "K"]}, "hidden"),
        ({"combinations": ["A-A-A-A"]}, "be decided"),
        ({"ranks": "A", "combinations": ["A"]}, "be decided"),
        ({"suit": 2}, "did you mean 'suits'"),
    ],
)
def test_a_bad_deck_gets_its_cause(fields, message):
    with pytest.raises(sd.SmackdownError, match=message):
        sd.Rules.preset("tiny", deck=dataclasses.asdict(TINY_DECK) | fields)


def test_a_table_must_leave_a_stock():
    with pytest.raises(sd.SmackdownError, match="seats at most 11"):
        sd.Rules.preset("tiny", num_players=12)


def test_another_decks_combinations_never_show_the_standard_names():
    found = sd.best_combination("A K", "tiny")
    assert (found, found.value, found.name, found.label, found.cards) == (3, 3, *["K-A"] * 3)
    assert pickle.loads(pickle.dumps(found)).cards == "K-A"
    state = sd.State.from_hands("tiny", ["K A", "Q"])
    record = sd.Record(state.apply(1).apply(1))
    shown = [repr(found), TextActor.prompt(state.view(0)), *record.draw()]
    assert not any(it.label in text for it in list(sd.Combination)[1:] for text in shown)
    assert record.to_text() == "smackdown 1 | tiny | K / Q | A declare, call | +5 -5"
    assert record.pictures()[0].shape[1] == 800
    with pytest.raises(sd.SmackdownError, match="rank 2, but the deck has none"):
        sd.State.from_hands("tiny", ["2", "Q"])


@pytest.mark.parametrize("spec", ["mmd-bluff", "ppo-bluff", "threshold:A-A", "style:1,1,0,0"])
def test_our_agents_are_refused_at_a_deck_that_they_were_not_made_for(spec):
    with pytest.raises(sd.SmackdownError, match="made for the standard deck"):
        gymnasium.make(ENV_ID, rules="tiny", opponent=load(spec))
    with pytest.raises(sd.SmackdownError, match="standard deck"):
        load("known" if ":" in spec else f"adapted:{spec}", "tiny")


@pytest.mark.slow
def test_memory_stays_flat_over_a_thousand_decks():
    import psutil

    rng, used = np.random.default_rng(0), []
    for _ in range(1000):
        ranks = rng.choice(sd.Deck().ranks, 5, replace=False).tolist()
        deck = sd.Deck(ranks, 4, 2, [ranks[:1], ranks[1:3], ranks[2:]])
        rules = sd.Rules(wager=1, max_rounds=2, deck=deck)
        Tables(rules, 4, 0).reset()
        exploitability(rules, load("random"))
        used.append(psutil.Process().memory_info().rss)
    assert used[-1] - used[400] < 5e6


def test_neighbours_may_be_joined_by_dashes_and_a_decks_word_has_no_ranges():
    assert sd.Deck("Q-K-A", 4, 1, ["K"]).ranks == ("Q", "K", "A")
    assert sd.Deck.read("2-10-A_suits4_hand1_A").ranks == ("2", "10", "A")


def test_a_part_of_a_deck_changes_the_deck_of_the_preset():
    deck = sd.env("tiny", deck={"suits": 3}).rules.deck
    assert deck == sd.Deck("Q K A", 3, 1, TINY_DECK.combinations)


def test_a_number_that_is_both_a_strength_and_a_combination_is_refused():
    rules = sd.Rules(wager=1, max_rounds=2, deck=sd.Deck("2 3 4", 4, 1, ["2", "3-3", "4-4"]))
    with pytest.raises(sd.SmackdownError, match="strength2 for the first, or strength1"):
        load("style:2,2,0,0,0", rules)
    card = exploitability(rules, load("threshold:2", rules))
    assert exploitability(rules, load("style:strength1,1,0,0,0", rules)) == card


@pytest.mark.parametrize("options", [{"rules": "trap"}, {"wager": 2}, {"num_players": 3}])
def test_a_reset_never_plays_another_game_than_it_is_asked_for(options):
    for env in (sd.env("tiny"), gymnasium.make(ENV_ID, rules="tiny"), Tables("tiny", 2)):
        env.reset(options={"rules": "tiny"})
        with pytest.raises(sd.SmackdownError, match="reset"):
            env.reset(options=options)


def test_rules_survive_gymnasiums_json():
    rules = sd.Rules.preset("tiny", num_players=3)
    spec = gymnasium.envs.registration.EnvSpec.from_json(
        gymnasium.make(ENV_ID, rules=rules).spec.to_json()
    )
    assert gymnasium.make(spec).unwrapped.rules == rules
