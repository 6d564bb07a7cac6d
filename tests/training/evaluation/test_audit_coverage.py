"""The audit's interval holds the true figure as often as it says."""

import random

import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.policies.policy import ask, declaring_with
from smackdown_env.solver import exploitability
from smackdown_env.solver.estimation import Prober
from smackdown_training.evaluation.audit import audit_of
from smackdown_training.evaluation.choice_log import ChoiceLog
from smackdown_training.evaluation.probing import Probing
from support import DECLARE, PASS

SHORT = sd.Rules.preset("bluff", max_rounds=2)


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


@pytest.mark.slow
@pytest.mark.parametrize(("sizes", "seeds"), [((200, 1000), 200), ((10_000,), 15)])
@pytest.mark.parametrize("name", CHANCES)
def test_the_interval_holds(name, sizes, seeds):
    def policy(observations, masks):
        return declaring_with(CHANCES[name](observations), masks)

    truth, prober, held = exploitability(SHORT, policy).lower, Prober(SHORT), []
    actor = Remembering() if name == "memory" else Sampling(CHANCES[name])
    for seed in range(seeds):
        # A shorter audit plays the first deals of a longer one, so each seed is played once.
        deals = Probing(prober, actor, ChoiceLog(), 1).run(sizes[-1], seed, lambda _: None)
        made = np.cumsum([len(it) for it in deals])
        found = [audit_of(prober, deals[: np.searchsorted(made, size, "right")]) for size in sizes]
        held.append([it.lower <= truth <= it.upper for it in found])
    assert np.mean(held, axis=0).min() >= 0.93, np.mean(held, axis=0)
