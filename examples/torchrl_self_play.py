"""Policy-gradient self-play in TorchRL, through its PettingZoo wrapper."""

import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MaskedCategorical, ProbabilisticActor

import smackdown_env as sd

torch.manual_seed(0)
game = sd.env("classic", skip_forced=True, strict=True)
env = PettingZooWrapper(
    game, use_mask=True, categorical_actions=True, group_map={"all": game.possible_agents}, seed=0
)
network = nn.Sequential(nn.Linear(sd.OBSERVATION_SIZE, 32), nn.ReLU(), nn.Linear(32, 3))
actor = ProbabilisticActor(
    TensorDictModule(network, [("all", "observation", "observation")], [("all", "logits")]),
    in_keys={"logits": ("all", "logits"), "mask": ("all", "action_mask")},
    out_keys=[("all", "action")],
    distribution_class=MaskedCategorical,
)
optimizer = torch.optim.Adam(actor.parameters(), lr=0.02)

for _update in range(20):
    with torch.no_grad():
        games = [env.rollout(1000, actor) for _ in range(48)]
    for each in games:  # every move earns its own player's final payoff
        each["payoff"] = each["next", "all", "reward"].sum(0).T.expand(len(each), -1)
    batch = TensorDict.cat(games)
    moved = batch["all", "mask"]  # the wrapper also asks for actions from those who wait
    offered = actor.get_dist(batch)
    loss = -(offered.log_prob(batch["all", "action"]) * batch["payoff"])[moved].mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

print("chance of declaring:", offered.probs[moved][:, sd.Action.DECLARE].mean().item())
