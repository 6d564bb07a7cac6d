"""One network learns from many generated games, and is graded exactly on a hundred others.

It imitates their equilibria. It sees no ranks: only the stakes, the turn and its hand's odds.

    python examples/unseen_games.py [GAMES TO LEARN FROM]
"""

import itertools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy.special import comb
from torch import nn

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import action_values, exploitability

COIN, NEVER = load("random"), load("never")


def every_choice(rules: sd.Rules) -> list[tuple[Any, Any, list[float]]]:
    """For each moment: all its observations, how likely each hand is, and what is public."""
    deck, names = rules.deck, sd.Deck().ranks
    counts = np.zeros(((deck.suits + 1) ** len(deck.ranks), len(names)), dtype=int)
    every = itertools.product(range(deck.suits + 1), repeat=len(deck.ranks))
    counts[:, [names.index(it) for it in deck.ranks]] = list(every)
    found = []
    for turn, answering in itertools.product(range(rules.turns), (False, True)):
        place = (turn + answering) % 2
        size = deck.hand_size + (turn + 2 - place) // 2
        hands = counts[counts.sum(axis=1) == size]
        ways = comb(deck.suits, hands).prod(axis=1)
        seen, _ = sd.decision_observations(rules, hands, place, answering)
        left = rules.turns - 1 - turn
        public = [rules.wager / 3, rules.penalty, answering, place, turn / 3, left / 3, left == 0]
        found.append((seen, ways / ways.sum(), public))
    return found


def situations(rules: sd.Rules) -> tuple[Any, Any, Any]:
    """Every observation of the game, how much it matters, and what the network is told of it."""
    moments = every_choice(rules)
    observations = np.concatenate([seen for seen, _, _ in moments])
    # Against a coin, whose hand is a random one, the actions' values are the odds of a showdown.
    odds = action_values(rules, observations, against=COIN, playing_on=NEVER)
    edges = np.cumsum([len(seen) for seen, _, _ in moments])[:-1]
    features = []
    for (_, chances, public), now, later in zip(
        moments, np.split(odds.declare_value, edges), np.split(odds.pass_value, edges), strict=True
    ):
        columns = [now / (1 + rules.wager), later]
        for worth in (now.round(9), later.round(9)):  # where it stands among all hands
            columns += [(worth[:, None] > worth) @ chances, (worth[:, None] < worth) @ chances]
        features.append(np.column_stack([*columns, np.tile(public, (len(now), 1))]))
    weights = np.concatenate([chances for _, chances, _ in moments])
    return observations, weights, torch.tensor(np.concatenate(features), dtype=torch.float32)


def train(games: list[sd.Rules], steps: int = 8000) -> nn.Module:
    features, weights, targets = [], [], []
    for rules in games:
        observations, its_weights, its_features = situations(rules)
        bold = load("nash", rules)(observations, np.tile([0, 1, 1], (len(observations), 1)))[:, 1]
        features.append(its_features)
        weights.append(its_weights)
        targets.append(torch.tensor(bold, dtype=torch.float32))
    inputs, wanted, shares = torch.cat(features), torch.cat(targets), np.concatenate(weights)

    torch.manual_seed(0)
    layers = nn.Linear(inputs.shape[1], 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()
    network = nn.Sequential(*layers, nn.Linear(64, 1), nn.Flatten(0))
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for rows in np.random.default_rng(0).choice(len(shares), (steps, 512), p=shares / shares.sum()):
        loss = nn.functional.binary_cross_entropy_with_logits(network(inputs[rows]), wanted[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return network


def policy_at(rules: sd.Rules, network: nn.Module) -> Callable[[Any, Any], Any]:
    observations, _, features = situations(rules)
    bold = dict(zip(map(bytes, observations), network(features).sigmoid().tolist(), strict=True))
    return lambda seen, _: [[0, bold[it], 1 - bold[it]] for it in map(bytes, seen)]


def grade(network: nn.Module) -> list[float]:
    return [exploitability(it, policy_at(it, network)).upper for it in sd.games("test")]


if __name__ == "__main__":
    torch.set_num_threads(1)
    learnt = train(sd.games("train")[: int(sys.argv[1]) if sys.argv[1:] else 200])
    print("mean exploitability on the 100 games of test:", np.mean(grade(learnt)))
