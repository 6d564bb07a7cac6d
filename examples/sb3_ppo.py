"""Plain MaskablePPO against the `random` agent, with exploitability logged as it trains."""

from sb3_contrib import MaskablePPO

from smackdown_agents import load
from smackdown_training.matches import play_match
from smackdown_training.sb3 import ExploitabilityCallback, SmackdownVecEnv, as_policy

opponent = load("random")
env = SmackdownVecEnv(256, "trap", opponent=opponent, skip_forced=True, strict=True)
model = MaskablePPO(
    "MlpPolicy", env, n_steps=16, batch_size=512, n_epochs=2, gamma=1, learning_rate=3e-3, seed=0
)
callback = ExploitabilityCallback("trap", every=50_000)
model.learn(100_000, callback=callback)

for steps, bounds in callback.history:
    print(f"exploitability after {steps} steps: {bounds}")
print("against random:", play_match("trap", as_policy(model), opponent).overall.mean)
