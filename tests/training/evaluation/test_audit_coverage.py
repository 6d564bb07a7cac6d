"""The audit's interval holds the true figure as often as it says."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.policies.policy import ask, declaring_with
from smackdown_env.solver import exploitability
from smackdown_env.solver.advantage import chosen_from
from smackdown_env.solver.estimation import Estimator, Prober
from smackdown_training.evaluation.audit import audit, audit_of
from smackdown_training.evaluation.choice_log import Made
from smackdown_training.evaluation.probing import longest_deal, positions, scripts
from support import DECLARE, PASS

SHORT = sd.Rules.preset("bluff", max_rounds=2, on_tie="end")
PROBER = Prober(SHORT)
SEEDS, SIZES = 200, (200, 1000, 10_000)


def nash(observations):
    return ask(load("nash", SHORT), observations)


def strength(observations):
    return observations[:, 13:21].argmax(axis=1)


def cards(observations):
    return np.rint(4 * observations[:, :13].sum(axis=1))


CHANCES = {
    "nash": nash,
    "threshold": lambda seen: strength(seen) >= 6,
    "noisy": lambda seen: 0.8 * nash(seen) + 0.1,
    "rare leak": lambda seen: nash(seen) * ~((strength(seen) == 7) & (seen[:, 27] > 0)),
    "not symmetric": lambda seen: np.where(seen[:, 1] > seen[:, 3], 1, nash(seen)),
    # The actor below plays so, on average: of its cards, the last was an ace with this chance.
    "memory": lambda seen: np.where(
        (cards(seen) == 6) & (seen[:, 27] == 0), 4 * seen[:, 12] / 6, 1.0 * (seen[:, 27] > 0)
    ),
}


class Sampling(sd.Actor):
    def __init__(self, chances):
        self.chances, self.known, self.rng = chances, {}, random.Random(0)

    def act(self, view):
        if (key := (view.hand, view.turn, view.place)) not in self.known:
            self.known[key] = self.chances(view.observation[None])[0]
        return DECLARE if self.rng.random() < self.known[key] else PASS


class Remembering(sd.Actor):
    """It always calls. At its second turn it bets if it has more aces than at its first."""

    def reset(self):
        self.aces = []

    def act(self, view):
        self.aces.append(view.hand.count(12))
        return DECLARE if view.answering or self.aces[-1] > self.aces[0] else PASS


def actor_of(name):
    return Remembering() if name == "memory" else Sampling(CHANCES[name])


def truth_of(name):
    def policy(observations, masks):
        return declaring_with(CHANCES[name](observations), masks)

    return exploitability(SHORT, policy).lower


def played(actor, dealt, choices):
    """The deals that `Probing` would play. Dealing is most of its time, so agents share that."""
    deals, made = [], 0
    for views in dealt:
        if made + longest_deal(PROBER) > choices:
            return deals
        getattr(actor, "reset", lambda: None)()
        deals.append([])
        for view in views:
            action = actor.act(view)
            deals[-1].append((view, action))
            if action == DECLARE:
                break
        made += len(deals[-1])
    raise AssertionError("the deals never end")


def dealt_with(seed):
    return (list(positions(PROBER, script)) for script in scripts(PROBER, seed))


def interval(deals):
    """An audit's interval, without the rest of its report."""
    made = [(number, *choice) for number, deal in enumerate(deals) for choice in deal]
    chosen, baseline = chosen_from(SHORT, made), load("nash", SHORT)
    return Estimator(PROBER, chosen, len(deals), baseline).exploitability()


@pytest.mark.parametrize("name", ["noisy", "memory"])
def test_the_shortcut_finds_what_an_audit_does(name):
    found = audit(SHORT, actor_of(name), choices=300, seed=3)
    deals = played(actor_of(name), dealt_with(3), 300)
    probed = [[(view, Made(action == DECLARE)) for view, action in deal] for deal in deals]
    assert audit_of(PROBER, probed) == found
    assert interval(deals) == (found.lower, found.upper)


@pytest.mark.slow
def test_the_interval_holds():
    names = list(CHANCES)
    truths, actors = ({name: make(name) for name in names} for make in (truth_of, actor_of))
    held = Counter()
    for seed in range(SEEDS):
        for name, dealt in zip(names, itertools.tee(dealt_with(seed), len(names)), strict=True):
            # A shorter audit plays the first deals of a longer one.
            deals = played(actors[name], dealt, SIZES[-1])
            made = np.cumsum([len(it) for it in deals])
            for size in SIZES:
                lower, upper = interval(deals[: np.searchsorted(made, size, "right")])
                held[name, size] += lower <= truths[name] <= upper
    assert len(held) == len(names) * len(SIZES) and min(held.values()) >= 0.93 * SEEDS
