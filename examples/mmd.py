"""Magnetic mirror descent by self-play, whole, in plain torch:  python examples/mmd.py [GAME]

It is policy gradient with two pulls. An entropy bonus pulls towards a coin toss, and fades. A
second pull is towards the magnet, a copy of the network that trails it. Plain policy gradient
circles an equilibrium for ever, and the magnet turns those circles into a spiral.
The built-in `mmd` is this algorithm, compiled.
"""

import sys

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical, kl_divergence
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

import smackdown_env as sd
import smackdown_training as st
from smackdown_env.solver import exploitability

GAME = sys.argv[1] if sys.argv[1:] else "tiny"
UPDATES, DEALS, LEARNING_RATE, GAE_LAMBDA = 3000, 1024, 0.005, 0.8
ENTROPY, FINAL_ENTROPY, MAGNET, MAGNET_STEP = 0.3, 0.015, 3.0, 0.05


def network(outputs: int) -> nn.Module:
    layers = nn.Linear(sd.observation_size(GAME), 64), nn.ReLU(), nn.Linear(64, outputs)
    return nn.Sequential(*layers)


def offered(actor: nn.Module, observations: Tensor) -> Categorical:
    """At a real choice the legal actions are the last two: to declare, and to pass."""
    return Categorical(logits=actor(observations)[:, 1:])


torch.manual_seed(0)
torch.set_num_threads(1)  # the batches are too small to share out
rng, collector = np.random.default_rng(0), st.Collector(GAME, DEALS)
actor, critic = network(len(sd.Action)), network(1)
magnet = AveragedModel(actor, multi_avg_fn=get_ema_multi_avg_fn(1 - MAGNET_STEP))
average = AveragedModel(actor, multi_avg_fn=get_ema_multi_avg_fn(1 - 10 / UPDATES))
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()])

for update in range(UPDATES):
    left = 1 - update / UPDATES
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * (0.3 + 0.7 * left)
    entropy_weight = FINAL_ENTROPY + (ENTROPY - FINAL_ENTROPY) * left**3

    # The network plays every seat. A return looks ahead only to the same player's next choice.
    choices = collector.play(st.module_policy(GAME, actor), rng)
    observations, actions = torch.tensor(choices.observations), torch.tensor(~choices.declared)
    values = critic(observations)[:, 0]
    advantages = torch.tensor(choices.returns(values.detach().numpy(), GAE_LAMBDA)) - values

    policy = offered(actor, observations)
    with torch.no_grad():
        magnets = offered(magnet, observations)
    loss = (
        -advantages.detach() * policy.log_prob(actions)
        - entropy_weight * policy.entropy()
        + MAGNET * kl_divergence(policy, magnets)
        + 0.25 * advantages**2  # the critic's error
    )
    optimizer.zero_grad()
    loss.mean().backward()
    optimizer.step()
    magnet.update_parameters(actor)
    average.update_parameters(actor)  # what is left of the circles averages out

print("exploitability:", exploitability(GAME, st.module_policy(GAME, average.module)).upper)
