"""The entries of a list's observation that are about rungs, against a count of every hand."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import smackdown_env as sd
from smackdown_env.game.cards import RANK_NAMES

LAYOUT = sd.observation_layout("train")
CHANCES = "rung_mine", "rung_theirs", "rung_theirs_later", "rung_mine_blind"


def counted(rungs, held, pool, draws):
    """The share of all draws from `pool` that give `held` any of `rungs`, and whether the formula
    is exact: for one rung, if it is held, out of reach, or takes every card that is drawn."""
    hands = [held + Counter(it) for it in combinations(pool.elements(), draws)]
    share = np.mean([any(rung <= hand for rung in rungs) for hand in hands])
    each = [np.mean([rung <= hand for hand in hands]) for rung in rungs]
    open_rungs = [rung for rung, it in zip(rungs, each, strict=True) if it]
    one = len(open_rungs) == 1 and (open_rungs[0] - held).total() == draws
    return share, one or not open_rungs or 1 in each


def views(rules, deals):
    """Of every player, at every moment of deals in which all pass until the last turn."""
    env = sd.env([rules])
    for seed in range(deals):
        env.reset(seed=seed)
        drawn = 0
        while not (last := env.last())[2]:
            yield drawn, [env.observe(it)["observation"] for it in env.possible_agents]
            draw, declare, _ = last[0]["action_mask"]
            drawn += draw
            ending = declare and drawn == rules.turns
            env.step(sd.Action.DRAW if draw else sd.Action.DECLARE if ending else sd.Action.PASS)


@pytest.mark.parametrize(
    ("players", "hand_size", "rounds", "suits", "ladder"),
    [
        (2, 1, 2, 2, ["9", "J-Q", "K-K", "9-10-A"]),
        (2, 2, 1, 2, ["J-Q", "K-K-A", "9-9-10"]),
        (3, 1, 1, 2, ["9", "10-J", "A-A"]),
        (2, 1, 1, 2, ["9", "10", "J-J", "Q-Q", "K-K", "J-Q", "A-A"]),
    ],
)
def test_the_chances_are_true_where_the_formula_is_exact(players, hand_size, rounds, suits, ladder):
    deck = sd.Deck("9 10 J Q K A", suits, hand_size, ladder)
    rules = sd.Rules(players, wager=1, max_rounds=rounds, on_tie="end", deck=deck)
    cards = Counter(dict.fromkeys(["9", "10", "J", "Q", "K", "A"], suits))
    rungs = [Counter(it.split("-")) for it in reversed(ladder)]
    checked = Counter()
    for drawn, observations in views(rules, deals=5):
        for seen in observations:
            part = {name: seen[where] for name, where in LAYOUT.items()}
            hand = +Counter(
                dict(zip(RANK_NAMES, np.rint(4 * part["ranks"]).astype(int), strict=True))
            )
            pool, last = cards - hand, hand_size + rounds
            for name, sizes in (("rung_size", rungs), ("rung_missing", [r - hand for r in rungs])):
                few = [it.total() / (it.total() + 2) for it in sizes] + [0] * (7 - len(rungs))
                assert part[name] == pytest.approx(few)
            # Of the others, it is the one who has drawn most.
            theirs = -(-(drawn + players * hand_size - hand.total()) // (players - 1))
            draws = [
                (hand, pool, last - hand.total()),
                (Counter(), pool, theirs),
                (Counter(), pool, last),
                (Counter(), cards, hand.total()),
            ]
            best = next((at for at, it in enumerate(rungs) if it <= hand), len(rungs))
            for at, (name, draw) in enumerate(zip(CHANCES, draws, strict=True)):
                assert not part[name][len(rungs) :].any()
                entries = [(name, it, [rung]) for it, rung in enumerate(rungs)]
                entries.append(("stronger", at, rungs[:best]))
                entries.append(("as_strong", at, [*rungs, Counter()][: best + 1]))
                for entry, index, wanted in entries:
                    share, exact = counted(wanted, *draw)
                    if exact:
                        assert part[entry][index] == pytest.approx(share, abs=1e-6), (entry, index)
                        checked[entry] += 0 < share < 1
    assert all(checked[it] for it in (*CHANCES, "stronger", "as_strong"))
