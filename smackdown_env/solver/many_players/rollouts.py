"""One hand's action values at a larger table, by dealing the others' cards many times."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from smackdown_env.batch.engine import Engine
from smackdown_env.batch.layout import STRENGTH_SHIFT
from smackdown_env.game.actions import DECLARE, DRAW, PASS
from smackdown_env.game.rules import Rules
from smackdown_env.game.shuffles import ChosenDeal, seeded
from smackdown_env.game.task import Task
from smackdown_env.intervals import Worth, largest_payoff, margin_of
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.lattice import Floats


class HandValues(NamedTuple):
    declaring: Worth
    passing: Worth
    beliefs: dict[int, Floats]
    """For each other place, the chance of each strength."""


def roll_out(
    rules: Rules,
    policies: Sequence[PlainPolicy],
    hand: Sequence[int],
    place: int,
    turn: int,
    deals: int,
    seed: int,
) -> HandValues | None:
    """`policies` run clockwise from mine. If `turn` is another's, it declares and I answer.

    Every deal is steered to that point, and weighted by the chance that the others would have
    played so. None if they would not have in any.
    """
    players, rng = rules.num_players, seeded(seed)
    size, draws = rules.deck.hand_size, range(rules.dealt + place, rules.dealt + turn + 1, players)
    positions = [*range(size * place, size * (place + 1)), *draws]
    engine = Engine(Task.of(rules).per_deal(), deals, skipping=())
    engine.start(rng, ChosenDeal(rules, players - 1, dict(zip(positions, hand, strict=True))))
    rows, weights = engine.all_rows, np.ones(deals)

    for now in range(turn + 1):
        engine.play(rows, np.full(deals, DRAW))
        if now % players != place:
            observations, masks = engine.observe(rows, np.full(deals, now % players))
            declares, choosing = np.zeros(deals), np.flatnonzero(masks[:, DECLARE] * weights)
            declares[choosing] = policies[(now - place) % players].ask(observations[choosing])
            weights *= declares if now == turn else 1 - declares
        if now < turn or now % players != place:
            engine.play(rows, np.full(deals, DECLARE if now == turn else PASS))
    while (movers := engine.movers(rows))[0] != place:
        policy = policies[movers[0] - place]
        engine.play(rows, policy.choose(engine.observe(rows, movers)[0], rng))
    if not weights.any():
        return None

    weights /= weights.sum()
    strengths = engine.read("hands") >> STRENGTH_SHIFT
    beliefs: dict[int, Any] = {
        other: np.bincount(strengths[:, other], weights, len(rules.deck.ladder))
        for other in range(players)
        if other != place
    }
    seating = np.tile((np.arange(players) - place) % players, (deals, 1))
    engine.blocks["skips"] = True
    stakes, rows = {}, np.flatnonzero(weights)
    for action in (DECLARE, PASS):
        played = copy.deepcopy(engine)
        played.play(rows, np.full(len(rows), action))
        played.play_out(rows, policies, seating, copy.deepcopy(rng))
        stakes[action] = _weighted(rules, played.showdowns(rows).payoffs[:, place], weights[rows])
    return HandValues(stakes[DECLARE], stakes[PASS], beliefs)


def _weighted(rules: Rules, payoffs: Any, weights: Floats) -> Worth:
    mean, count = float(weights @ payoffs), 1 / float(weights @ weights)  # as many unweighted deals
    margin = margin_of(
        largest_payoff(rules), count**2 * float(weights**2 @ (payoffs - mean) ** 2), count
    )
    return Worth(mean - margin, mean + margin, simulated=True)
