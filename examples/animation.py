"""Record a few deals as an animated GIF:  python examples/animation.py docs/images/table.gif"""

import sys

import numpy as np
from PIL import Image

import smackdown_env as sd
from smackdown_agents import load

env = sd.env("trap", on_tie="end", render_mode="rgb_array", view="player_0")
policy, rng = load("ppo-trap", env.rules), np.random.default_rng(0)
frames, milliseconds = [], []
for seed in range(3):
    env.reset(seed=seed)
    for agent in env.agent_iter():
        frames.append(Image.fromarray(np.asarray(env.render())))
        milliseconds.append(2500 if env.terminations[agent] else 600)
        if env.terminations[agent]:
            break
        seen = env.observe(agent)
        env.step(rng.choice(3, p=policy(seen["observation"][None], seen["action_mask"][None])[0]))

frames[0].save(sys.argv[1], save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)
