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
from smackdown_env.solver import exploitability

RANKS = sd.Deck().ranks


def hands_of(deck: sd.Deck, size: int) -> Any:
    """Every hand of this size, as its count of each of the 13 ranks."""
    ranks = [RANKS.index(it) for it in deck.ranks]
    every = itertools.combinations_with_replacement(ranks, size)
    counts = np.array([np.bincount(it, minlength=13) for it in every])
    return counts[counts.max(axis=1) <= deck.suits]


def drawing(deck: sd.Deck, held: Any, drawn: Any) -> Any:
    """For each hand that is held, the chance of each draw from the rest of the deck."""
    choose = comb(*np.ogrid[:5, :10])  # a negative draw indexes its zeros
    ways = choose[deck.suits - held[:, None], drawn].prod(axis=2)
    return ways / ways.sum(axis=1, keepdims=True)


def strengths(deck: sd.Deck, hands: Any) -> Any:
    needs = [[it.split("-").count(rank) for rank in RANKS] for it in deck.combinations]
    return ((hands[:, None] >= needs).all(axis=2) * np.arange(1, len(needs) + 1)).max(axis=1)


def showdown(deck: sd.Deck, mine: Any, their_size: int) -> Any:
    """For each of my hands, its chances to beat and to lose to a random one."""
    theirs = hands_of(deck, their_size)
    lead = strengths(deck, mine)[:, None] - strengths(deck, theirs)
    chances = drawing(deck, mine, theirs)
    return np.column_stack([(chances * (lead > 0)).sum(axis=1), (chances * (lead < 0)).sum(axis=1)])


def situations(rules: sd.Rules) -> tuple[Any, Any, Any]:
    """Every observation of the game, how likely its hand is, and what the network is told of it."""
    deck, observations, weights, features = rules.deck, [], [], []
    last_size = deck.hand_size + rules.rounds
    last_hands = hands_of(deck, last_size)
    last_odds = showdown(deck, last_hands, last_size)
    for turn, answering in itertools.product(range(rules.turns), (False, True)):
        place, left = (turn + answering) % 2, rules.turns - 1 - turn
        sizes = [deck.hand_size + (turn + 2 - it) // 2 for it in (place, 1 - place)]
        hands = hands_of(deck, sizes[0])
        chances = drawing(deck, 0 * hands[:1], hands)[0]
        columns = []
        now = showdown(deck, hands, sizes[1])
        for odds in (now, drawing(deck, hands, last_hands - hands[:, None]) @ last_odds):
            edge = (odds[:, 0] - odds[:, 1]).round(9)  # and where that stands among all hands
            columns += [odds, (edge[:, None] > edge) @ chances, (edge[:, None] < edge) @ chances]
        public = [rules.wager / 3, rules.penalty, answering, place, turn / 3, left / 3, left == 0]
        features.append(np.column_stack([*columns, np.tile(public, (len(hands), 1))]))
        observations.append(sd.decision_observations(rules, hands, place, answering)[0])
        weights.append(chances)
    inputs = torch.tensor(np.concatenate(features), dtype=torch.float32)
    return np.concatenate(observations), np.concatenate(weights), inputs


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
