import copy
import dataclasses
import pickle

import numpy as np
import pytest
from scipy.stats import chisquare

import smackdown_env as sd
from smackdown_env.batch import Tables
from smackdown_env.batch.engine import MAX_TABLES
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.observation import read_part
from smackdown_env.game.shuffles import shuffled_deal
from support import DECLARE, DRAW, PASS, ROOT, python


def trace(tables, steps=30):
    return [dataclasses.astuple(tables.step(tables.random_actions())) for _ in range(steps)]


def started(*args, **options):
    tables = Tables(*args, **options)
    tables.reset()
    return tables


@pytest.mark.parametrize("threads", [2, 7])
@pytest.mark.parametrize("skip_forced", [False, True])
def test_a_seed_gives_the_same_games_whatever_the_thread_count(threads, skip_forced):
    one, many = (started("trap", 1001, 5, skip_forced, threads=n) for n in (1, threads))
    np.testing.assert_equal(trace(one), trace(many))


def test_reseeding_and_copying():
    tables = started("classic", 50, seed=1)
    first = trace(tables)
    twins = copy.deepcopy(tables), pickle.loads(pickle.dumps(tables))
    rest = trace(tables)
    for twin in twins:
        np.testing.assert_equal(trace(twin), rest)
    tables.reset(seed=1)
    np.testing.assert_equal(trace(tables), first)


def test_a_step_is_the_callers_to_keep_or_spoil():
    tables = Tables(count=8, seed=0, strict=True)
    first = tables.reset()
    kept = copy.deepcopy(first)
    second = tables.step([DRAW] * 8)
    np.testing.assert_equal(dataclasses.astuple(first), dataclasses.astuple(kept))
    second.masks[:] = 0
    assert tables.step([PASS] * 8).masks[:, DRAW].all()


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint64, ">i4"])
def test_any_integers_are_actions(dtype):
    for actions in (np.zeros(8, dtype)[::2], [np.dtype(dtype).type(0)] * 4, (DRAW,) * 4):
        assert started(count=4, seed=0, strict=True).step(actions).masks[:, PASS].all()


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0] * 3, "expected 4 actions"),
        ([[0] * 4], "expected 4 actions"),
        ([0, 0, 0, [0]], "expected 4 actions"),
        (0, "expected 4 actions"),
        ([0.0] * 4, "integers"),
        ([False] * 4, "integers"),
        ([None] * 4, "integers"),
        ([0, 0, 3, 0], "3 is not an action"),
        ([0, -1, 0, 0], "-1 is not an action"),
        ([0, 256, 0, 0], "256 is not an action"),
        (np.array([0, 0, 0, 2**63], np.uint64), "not an action"),
        ([0, 0, 0, 2], "table 3 may not PASS"),
    ],
)
def test_bad_actions_change_nothing(actions, message):
    tables, untouched = (started(count=4, seed=0, strict=True) for _ in range(2))
    with pytest.raises(sd.SmackdownError, match=message):
        tables.step(actions)
    np.testing.assert_equal(trace(tables), trace(untouched))


def test_masked_actions_warn_once():
    tables = started(count=2, seed=0)
    with pytest.warns(UserWarning, match="table 1 may not DECLARE") as caught:
        flags = [tables.step(each).illegal.tolist() for each in ([DRAW, DECLARE], [DRAW, PASS])]
    assert (flags, len(caught)) == ([[False, True], [True, False]], 1)


def test_limits():
    with pytest.raises(sd.SmackdownError, match="reset"):
        Tables(count=1).step([0])
    for count in (0, MAX_TABLES + 1, 10**15, 2.5):
        with pytest.raises(sd.SmackdownError, match="number of tables"):
            Tables(count=count)
    with pytest.raises(sd.SmackdownError, match="seed"):
        Tables(seed=-1)


def test_random_actions_are_legal_and_uniform():
    tables = started(count=100_001, seed=0, skip_forced=True, strict=True)
    first, second = tables.random_actions(), tables.random_actions()
    tables.step(first)
    for coins in (first == DECLARE, first == second, first[1:] == first[:-1]):
        assert coins.mean() == pytest.approx(0.5, abs=0.007)


def test_the_compiled_shuffle_and_dealer_are_uniform():
    count = 60_000
    tables = Tables(count=count, seed=0, on_tie="end")
    step, cards, firsts = tables.reset(), [], []
    for _deal in range(2):
        firsts.append(step.players)
        dealt = read_part(STANDARD_DECK, step.observations, "ranks")
        assert chisquare(dealt.sum(axis=0)).pvalue > 1e-4
        assert (dealt.max(axis=1) == 1).mean() == pytest.approx(183040 / 270725, abs=0.008)
        for _turn in range(44):
            before, step = step, tables.step(np.full(count, DRAW))
            cards.append((step.observations - before.observations)[:, :13].argmax(axis=1))
            step = tables.step(np.full(count, PASS))
    assert min(chisquare(np.bincount(each)).pvalue for each in cards) > 1e-5
    pairs = (4 - np.eye(13)).ravel() / (13 * 51) * count
    for a, b in [(0, 1), (0, 2), (20, 21), (42, 43), (0, 43)]:
        assert chisquare(np.bincount(13 * cards[a] + cards[b]), pairs).pvalue > 1e-4
    for a, b in [(cards[0], cards[44]), (cards[0][1:], cards[0][:-1])]:  # next deal, next table
        assert chisquare(np.bincount(13 * a + b)).pvalue > 1e-4
    assert chisquare(np.bincount(2 * firsts[0] + firsts[1])).pvalue > 1e-4
    for players in (3, 7, 12):
        movers = Tables(count=count, seed=players, num_players=players).reset().players
        assert chisquare(np.bincount(movers, minlength=players)).pvalue > 1e-4


def test_the_plain_shuffle_and_dealer_are_uniform():
    rng = np.random.default_rng(0)
    dealers, decks = zip(*(shuffled_deal(sd.Rules(7), rng) for _ in range(20_000)), strict=True)
    assert chisquare(np.bincount(dealers, minlength=7)).pvalue > 1e-4
    assert min(chisquare(np.bincount(cards)).pvalue for cards in np.transpose(decks)) > 1e-5


def test_cards_that_are_not_chosen_are_shuffled():
    options = {"hands": ["A A A 2", None], "dealer": 0, "stock": "2"}
    tables = Tables(count=47_000, seed=0)
    counts = read_part(STANDARD_DECK, tables.reset(options=options).observations, "ranks").sum(
        axis=0
    )
    assert chisquare(counts, np.array([2, *[4] * 11, 1]) * 4000).pvalue > 1e-4


@pytest.mark.slow
def test_the_engine_works_in_worker_processes():
    assert python(ROOT / "tests/env/batch/in_workers.py").split() == ["agreed"] * 6
