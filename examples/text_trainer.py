"""Prompts and rewards for a language-model trainer of your own.

Put your model in place of `CoinModel`, which only learns how often to give the bolder answer.
"""

import gymnasium
import numpy as np

import smackdown_env as sd
from smackdown_agents import TextActor, load


class CoinModel:
    def __init__(self) -> None:
        self.boldness, self.rng = 0.1, np.random.default_rng(0)

    def generate(self, prompt: str) -> str:
        bold, timid = ("[call]", "[fold]") if "[call]" in prompt else ("[declare]", "[pass]")
        return f"I choose {bold if self.rng.random() < self.boldness else timid}"

    def learn(self, batch: list[tuple[str, str, float]]) -> None:
        """From (prompt, reply, reward)."""
        slopes = [
            reward * (("declare" in it or "call" in it) - self.boldness) for _, it, reward in batch
        ]
        self.boldness = float(np.clip(self.boldness + np.mean(slopes), 0.05, 0.95))


model = CoinModel()
env = gymnasium.make(
    "Smackdown-v0", rules="bluff", opponent=load("eager"), skip_forced=True, on_tie="end"
)
env.reset(seed=0)
for _batch in range(15):
    batch, rewards = [], []
    for _deal in range(500):
        env.reset()
        said, over = [], False
        while not over:
            view = env.get_wrapper_attr("current_view")()
            prompt = TextActor.prompt(view)
            reply = model.generate(prompt)
            said.append((prompt, reply))
            _, reward, over, _, _ = env.step(TextActor.read(reply, view) or sd.Action.PASS)
        batch += [(prompt, reply, float(reward)) for prompt, reply in said]
        rewards.append(float(reward))
    model.learn(batch)
    print("stakes per deal:", np.mean(rewards))
