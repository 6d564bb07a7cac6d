import hashlib
import itertools
from pathlib import Path

import numpy as np
import pytest

import smackdown_env as sd
from brute_force import BruteForce, as_seen, quirk
from make_games import FIRST_SEED, shape_of
from smackdown_agents.specs import load
from smackdown_env.game.naming import describe_game
from smackdown_env.solver import exploitability, generate
from smackdown_env.solver.equilibria.generation import threshold_exploitabilities
from smackdown_training.learners.rollouts.collector import Collector
from smackdown_training.settings.reading import load_settings
from smackdown_training.sweep.plan import read_sweep
from support import ROOT, random_states


def test_the_lists_never_change_and_share_no_deck_however_it_is_renamed():
    text = (ROOT / "smackdown_env/game/games.txt").read_text().partition("validation-0")[0]
    assert hashlib.sha256(text.encode()).hexdigest()[:8] == "0b7a1e96"
    train, test = sd.games("train"), sd.games("test")
    assert (len(train), len(test), test[0]) == (1000, 100, generate(FIRST_SEED))
    assert len({shape_of(it.deck) for it in train + test}) == 1100
    assert {(sd.observation_size(it), it.num_players) for it in train + test} == {(28, 2)}
    renamed = [sd.Deck(it, 3, 1, [it[0], it[2:]]) for it in ("2 3 4", "A K Q")]
    assert shape_of(renamed[0]) == shape_of(renamed[1])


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
