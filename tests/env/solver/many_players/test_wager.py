"""The wager at three or more players, against sums and play that share nothing with the solver."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import load, save
from smackdown_env.game.cards import parse_cards
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.observation import is_answering, read_part
from smackdown_env.policies.policy import declaring_with
from smackdown_env.solver import MemoryLimitError, best_response, exploitability, mistakes, values
from smackdown_env.solver.core.lattice import lattice_of
from smackdown_env.solver.core.tree import PublicState, PublicTree, Reach
from smackdown_env.solver.many_players.fourier import standard_deck_values
from smackdown_training.matches import play_match
from support import Quirky

slow = pytest.mark.slow
WAGER, PENALTY = 2, 1.5
SHORT = sd.Rules(num_players=3, wager=WAGER, penalty=PENALTY, max_rounds=2)
BINOMIAL = np.array([[math.comb(max(n, 0), k) for k in range(5)] for n in [*range(5), *[0] * 20]])
TEN, JACK, ACE = parse_cards("10 J A")


def hands_of(size, ranks):
    every = itertools.combinations_with_replacement(ranks, size)
    hands = np.array([np.bincount(cards, minlength=13) for cards in every])
    return hands[hands.max(axis=1) <= 4]


def chance_of(hands, ranks, salt):
    """Some uneven chance for each hand of these ranks, and 0 for the others."""
    code = hands[:, TEN] + 3 * hands[:, JACK] + 7 * hands[:, ACE] + 11 * (hands > 0).sum(axis=1)
    return (code * (salt + 3) + salt) % 17 / 17 * (hands[:, ranks].sum(axis=1) == hands.sum(axis=1))


def weights(hands, ranks, place, answering):
    """The chances of having declared, of having passed, and of having passed and then called."""
    passed = chance_of(hands, ranks, place + 20)
    called = passed * chance_of(hands, ranks, 5 * place + answering)
    return chance_of(hands, ranks, place + 40), passed, called


def my_payoff(strengths, me, declarer):
    """A folder's strength is -1."""
    if strengths.count(max(strengths)) > 1:
        return 0
    put_in = [1 if it < 0 else 1 + WAGER for it in strengths]
    put_in[declarer] += PENALTY
    return (sum(put_in) if strengths[me] == max(strengths) else 0) - put_in[me]


def brute_force(players, ranks, hand, me, declarer):
    """What staying in and folding are worth, by a sum over every deal of the others' hands."""
    others, axes, unseen = [at for at in range(players) if at != me], [], 52 - hand.sum()
    ways, left = np.ones(()), [4 - count for count in hand]
    for place in others:
        size = 4 + (place <= declarer)
        hands = hands_of(size, ranks)
        ways = np.multiply.outer(ways, np.full(len(hands), 1 / math.comb(unseen, size)))
        for rank in ranks:
            before = np.asarray(left[rank], np.int8)[..., None]
            ways *= BINOMIAL[before, hands[:, rank]]
            left[rank] = before - hands[:, rank].astype(np.int8)
        unseen -= size
        declared, passed, called = weights(hands, ranks, place, (declarer - place) % players)
        holding = np.eye(9)[[STANDARD_DECK.strongest(it.tolist()) + 1 for it in hands]]
        holding *= (declared if place == declarer else called)[:, None]
        holding[:, 0] = 0 if place == declarer else passed - called
        axes.append(holding)
    for holding in axes:
        ways = np.tensordot(ways, holding, (0, 0))
    return [
        sum(
            ways[at]
            * my_payoff([*(np.array(at[:me]) - 1), mine, *(np.array(at[me:]) - 1)], me, declarer)
            for at in np.ndindex(ways.shape)
        )
        for mine in (STANDARD_DECK.strongest(hand.tolist()), -1)
    ]


@pytest.mark.parametrize(
    ("players", "cards"),
    [
        (3, "2 4 10 J Q K A"),
        pytest.param(3, "2 3 4 5 6 7 8 9 10 J Q K A", marks=slow),
        pytest.param(4, "2 4 10 J A", marks=slow),
    ],
)
def test_every_showdown_of_a_round_agrees_with_a_sum_over_all_deals(players, cards):
    rules, lattice = (
        replace(SHORT, num_players=players, max_rounds=1),
        lattice_of(STANDARD_DECK, True),
    )
    tree, ranks, reaches = PublicTree(rules, True, 5), parse_cards(cards), []
    for place in range(players):
        reaches.append(reach := Reach({}, {}, {}))
        for size, after in itertools.product((4, 5), range(1, players)):
            hands = lattice.counts(size, np.arange(lattice.count(size))).astype(int)
            found = weights(hands, ranks, place, after)
            reach.declared[size], reach.passed[size], reach.called[PublicState(size, after)] = found
    terminals = standard_deck_values(tree, reaches)
    mine = itertools.cycle(["3 5 7 9 J", "2 4 10 J 6", "A A 2 6 8", "10 J 5 5 K", "Q K 3 A 2"])
    for me, declarer in itertools.product(range(players), repeat=2):
        size = 4 + (me <= declarer)
        hand = np.bincount(parse_cards(next(mine))[:size], minlength=13)
        staying, folding = brute_force(players, ranks, hand, me, declarer)
        number = lattice.number(hand[None])[0]
        near = min(1e-13, 1e-6 * abs(staying))  # with few ranks, the sums are tiny
        if me == declarer:
            assert terminals[me].declaring(size)[number] == pytest.approx(staying, abs=near)
        else:
            both = terminals[me].answering(PublicState(size, (declarer - me) % players))
            assert [it[number] for it in both] == pytest.approx([staying, folding], abs=near)
        assert staying != 0


class Thresholds:
    symmetric = True

    def __init__(self, declares, calls):
        self.least = np.array([declares, calls])

    def __call__(self, observations, masks):
        strength = read_part(STANDARD_DECK, observations, "combination").argmax(axis=1)
        return declaring_with(
            strength >= self.least[is_answering(STANDARD_DECK, observations) * 1], masks
        )


@slow
@pytest.mark.parametrize(
    ("thresholds", "simulated", "margin"),
    [
        ([(1, 1)] * 3, [0.1863, -0.0159, -0.1704], 0.0014),
        ([(1, 6), (6, 1), (2, 7), (1, 2)], [0.4819, -0.6495, 0.0524, 0.1153], 0.0017),
    ],
)
def test_the_reference_figures(thresholds, simulated, margin):
    rules = sd.Rules.preset("bluff", num_players=len(thresholds))
    found = values(rules, [Thresholds(*it) for it in thresholds])
    assert all(it.exact for it in found)
    assert [it.lower for it in found] == pytest.approx(simulated, abs=margin)
    assert sum(it.lower for it in found) == pytest.approx(0, abs=1e-11)


@pytest.mark.parametrize("players", [3, pytest.param(12, marks=slow)])
def test_a_best_response_to_a_pool_wins_what_it_claims(players, tmp_path):
    """At twelve players the stock runs out in the first round."""
    rules = replace(SHORT, num_players=players)
    pool = sd.Pool([Quirky(1, True), Thresholds(6, 2)])
    response, wins = best_response(rules, pool)
    save(response, tmp_path / "response", rules)
    played = play_match(rules, load(tmp_path / "response", rules), pool, deals=600_000).overall
    assert wins.exact
    assert wins.lower == pytest.approx(played.mean, abs=2 * played.margin)


@slow
def test_mistakes_add_up_and_bounds_hold():
    policy = Quirky(2, True)
    found, exact = mistakes(SHORT, policy, policy), exploitability(SHORT, policy).lower
    assert sum(it.loss for it in found) == pytest.approx(exact)
    assert {(it.place, it.declarer) for it in found if it.answering} == set(
        itertools.permutations(range(3), 2)
    )
    cut = exploitability(SHORT, policy, horizon=5)
    assert cut.lower < exact < cut.upper
    patient = [Thresholds(7, 8), Thresholds(7, 0), Thresholds(6, 6)]  # the first even folds A-A
    for whole, part in zip(values(SHORT, patient), values(SHORT, patient, horizon=5), strict=True):
        assert part.lower < whole.lower < part.upper


def test_a_job_that_cannot_fit_is_refused_before_it_starts():
    with pytest.raises(MemoryLimitError):
        exploitability(sd.Rules(3, wager=2), load("never"), tolerance=0, memory_gb=0.5)
