"""Self-play PPO in one file, straight on `Tables`, with one network learning in every seat.

The next row at a table is usually another player's. So a move is credited with its own
player's payoff, and bootstraps from that same player's next move, never from the next row.
"""

import sys

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.distributions import Categorical

import smackdown_env as sd
from smackdown_env.batch import Tables
from smackdown_env.solver import exploitability

RULES = sd.Rules.preset("trap", on_tie="end")
TABLES, STEPS, BATCH, LAMBDA, CLIP = 1024, 16, 1024, 0.8, 0.2


def network(outputs: int) -> nn.Module:
    layers = nn.Linear(sd.OBSERVATION_SIZE, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()
    return nn.Sequential(*layers, nn.Linear(64, outputs))


def choices(actor: nn.Module, observations: Tensor, masks: Tensor) -> Categorical:
    return Categorical(logits=actor(observations).masked_fill(masks == 0, -1e8))


def returns_by_seat(
    players: Tensor, values: Tensor, rewards: Tensor, done: Tensor
) -> tuple[Tensor, Tensor]:
    """Each move's lambda-return, and whether it is known: that player moved again or was paid."""
    ahead = torch.zeros_like(rewards[0])  # [table, player]: the return from here on
    ahead_known = torch.zeros_like(ahead, dtype=torch.bool)
    returns, known = torch.zeros_like(values), torch.zeros_like(done)
    for t in reversed(range(len(values))):
        ahead[done[t]], ahead_known[done[t]] = rewards[t][done[t]], True
        mover = torch.arange(len(ahead)), players[t]
        known[t] = ahead_known[mover]
        returns[t] = torch.where(known[t], ahead[mover], values[t])
        ahead[mover], ahead_known[mover] = values[t].lerp(returns[t], LAMBDA), True
    return returns, known


def train(updates: int) -> nn.Module:
    torch.manual_seed(0)
    actor, critic = network(len(sd.Action)), network(1)
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()])
    tables = Tables(RULES, TABLES, seed=0, skip_forced=True, strict=True)
    step = tables.reset()
    for update in range(updates):
        left = 1 - update / updates
        optimizer.param_groups[0]["lr"], entropy = 5e-3 * left, 0.01 + 0.05 * left
        rows = []
        with torch.no_grad():
            for _ in range(STEPS):
                seen = [torch.from_numpy(a) for a in (step.observations, step.masks, step.players)]
                offered = choices(actor, seen[0], seen[1])
                action = offered.sample()
                step = tables.step(action.numpy())
                paid = torch.from_numpy(step.rewards), torch.from_numpy(step.done)
                rows.append([*seen, action, offered.log_prob(action), critic(seen[0])[:, 0], *paid])
        columns = (torch.stack(column) for column in zip(*rows, strict=True))
        observations, masks, players, actions, log_probs, values, rewards, done = columns
        returns, known = returns_by_seat(players, values, rewards, done)

        moves = known.nonzero()
        for batch in moves[torch.randperm(len(moves))].chunk(len(moves) // BATCH):
            at = batch.unbind(1)
            offered = choices(actor, observations[at], masks[at])
            ratio = (offered.log_prob(actions[at]) - log_probs[at]).exp()
            advantage = returns[at] - values[at]
            gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            error = (critic(observations[at])[:, 0] - returns[at]) ** 2
            optimizer.zero_grad()
            (0.5 * error - gain - entropy * offered.entropy()).mean().backward()
            optimizer.step()
    return actor


if __name__ == "__main__":
    trained = train(updates=int(sys.argv[1]) if sys.argv[1:] else 200)

    def policy(observations: NDArray[np.float32], masks: NDArray[np.int8]) -> NDArray[np.float32]:
        offered = choices(trained, torch.from_numpy(observations), torch.from_numpy(masks))
        return offered.probs.numpy(force=True)

    print("exploitability:", exploitability(RULES, policy).upper)
