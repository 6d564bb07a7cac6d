import hashlib
import itertools
from pathlib import Path

import numpy as np
import pytest

import smackdown_env as sd
from brute_force import BruteForce, as_seen, quirk
from make_games import FIRST_SEED, distinct_games, take
from smackdown_agents.specs import load
from smackdown_env.game.lists import GameList
from smackdown_env.game.naming import describe_game
from smackdown_env.game.shipped import read_list
from smackdown_env.solver import exploitability, generate
from smackdown_env.solver.equilibria.generation import threshold_exploitabilities
from smackdown_training.learners.rollouts.collector import Collector
from smackdown_training.settings.reading import load_settings
from smackdown_training.sweep.plan import read_sweep
from support import random_states


def digest(*names):
    lines = ["smackdown games 1: name wager penalty max_rounds deck"] + [
        f"{name}-{at} {it.wager:g} {it.penalty:g} {it.max_rounds} {it.deck}"
        for name in names
        for at, it in enumerate(GameList(name))
    ]
    return hashlib.sha256("\n".join([*lines, ""]).encode()).hexdigest()[:8]


def test_the_lists_never_change():
    assert digest("test", "train") == "0b7a1e96"
    assert digest("validation", "large") == "ad58de52"
    train, test = sd.games("train"), sd.games("test")
    assert sd.games("large:1000") == train
    assert {(sd.observation_size(it), it.num_players) for it in train + test} == {(28, 2)}


def test_the_lists_are_what_the_script_draws():
    assert (take(distinct_games(), 3) == read_list("test:3")).all()
    assert generate(FIRST_SEED + 79_249) == sd.Rules.preset("large-49999")


def under_every_renaming(deck):
    """The deck, with the ranks of its ladder numbered in each way that starts with the first
    combination's, and goes on with the new ranks of each in turn."""
    ladder, seen, fresh = [it.split("-") for it in deck.combinations], set(), []
    for cards in ladder:
        fresh.append(itertools.permutations(set(cards) - seen))
        seen |= set(cards)
    for parts in itertools.product(*fresh):
        order = sum(parts, ())
        renamed = tuple(tuple(sorted(map(order.index, cards))) for cards in ladder)
        yield len(deck.ranks), deck.suits, deck.hand_size, renamed


def test_no_list_has_a_deck_of_a_held_out_one_however_its_ranks_are_renamed():
    one, renamed, other = (
        sd.Deck("2 3 4", 3, 1, ["2", "3-4", "2-4"]),
        sd.Deck("Q K A", 3, 1, ["A", "Q-K", "Q-A"]),
        sd.Deck("Q K A", 3, 1, ["A", "Q-K", "A-A"]),
    )
    assert next(under_every_renaming(renamed)) in set(under_every_renaming(one))
    assert next(under_every_renaming(other)) not in set(under_every_renaming(one))
    held_out = set()
    for rules in sd.games("test") + sd.games("validation"):
        forms = set(under_every_renaming(rules.deck))
        assert held_out.isdisjoint(forms)
        held_out |= forms
    assert held_out.isdisjoint(next(under_every_renaming(it.deck)) for it in GameList("large"))


def test_a_game_is_drawn_from_the_ranges_that_are_given():
    ranges = {"ranks": (8, 9), "suits": 2, "combinations": [4, 4], "wager": (7, 9), "penalty": 2}
    drawn = [
        generate(it, hand_size=3, max_rounds=2, combination_size=2, **ranges) for it in range(6)
    ]
    assert {len(it.deck.ranks) for it in drawn} == {8, 9}
    for it in drawn:
        assert (it.deck.suits, it.deck.hand_size, it.max_rounds, it.penalty) == (2, 3, 2, 2)
        assert 7 <= it.wager <= 9 and it.deck.needs.sum(axis=1).tolist() == [0, 2, 2, 2, 2]


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({"ranks": (9, 8)}, "least, most"),
        ({"wager": (1, 2, 3)}, "least, most"),
        ({"ranks": (8, 14)}, "from 1 to 13"),
        ({"suits": "2"}, "whole number"),
        ({"ranks": 1, "suits": 2}, "2,000 cannot be played"),
    ],
)
def test_ranges_that_hold_no_game(ranges, message):
    with pytest.raises(sd.SmackdownError, match=message):
        generate(0, **ranges)


SMALLEST = sorted(sd.games("test"), key=lambda it: (it.deck.size, it.deck.hand_size + it.rounds))


@pytest.mark.parametrize("rules", SMALLEST[:4], ids=describe_game)
def test_a_sample_agrees_with_a_sum_over_all_deals(rules):
    truth = BruteForce(rules)
    found = exploitability(rules, as_seen(quirk, rules)).lower
    assert found == pytest.approx(truth.exploitability(quirk), abs=1e-9)


def test_a_game_is_worth_playing():
    rules, truth = SMALLEST[0], BruteForce(SMALLEST[0])
    strengths = range(len(rules.deck.combinations) + 2)
    figures = [
        truth.exploitability(lambda _, hand, facing, at=lowest: truth.strength(hand) >= at[facing])
        for lowest in itertools.product(strengths, repeat=2)
    ]
    assert min(figures) == pytest.approx(min(threshold_exploitabilities(rules)))
    assert min(figures) >= 0.1
    for seed in range(3):
        fresh = generate(seed)
        seen = Collector(fresh, 4000).play(load("never"), np.random.default_rng(0)).observations
        assert seen[:, 13:21].any(axis=0).sum() == len(fresh.deck.ladder)
        assert fresh == generate(seed) not in sd.games("test")


def test_a_listed_name_works_wherever_a_presets_does(cli):
    rules = sd.games("test")[17]
    assert sd.env("Test-17").rules == rules == load_settings(None, ["rules=test-17"]).game
    record = sd.Record(random_states(rules, 0)[-1])
    assert "| test-17 |" in record.to_text() and sd.Record.read(record.to_text()) == record
    assert "at test-17, 2 players" in cli("evaluate", "random", "--rules", "test-17").out
    Path("plan.yaml").write_text("games: {test-17: }\nseeds: [0]")
    assert read_sweep(Path("plan.yaml"))[0].settings.game == rules
    with pytest.raises(sd.SmackdownError, match="test-0 to test-99"):
        sd.Rules.preset("test-100")
