"""RecurrentPPO learns to read its opponent over a series, and is graded by its regret."""

import sys

from sb3_contrib import RecurrentPPO

from smackdown_agents import population
from smackdown_training import regret
from smackdown_training.sb3 import SmackdownVecEnv, as_actor

STEPS = int(sys.argv[1]) if sys.argv[1:] else 500_000
known = population("known", "bluff")
env = SmackdownVecEnv(64, "bluff", opponent=known, series=50, skip_forced=True, seed=0)
# A low gamma credits a choice with its own deal's payoff, and little of the later deals' luck.
model = RecurrentPPO(
    "MlpLstmPolicy",
    env,
    n_steps=32,
    batch_size=512,
    n_epochs=2,
    gamma=0.7,
    learning_rate=3e-3,
    policy_kwargs={"lstm_hidden_size": 32},
    seed=0,
)
for steps in (0, STEPS):
    found = regret("bluff", as_actor(model.learn(steps)), known, series=50, episodes=40)
    print(f"regret after {steps} steps, give or take {found.margin:.3f}: {found.mean:.3f}")
