"""PettingZoo's usual loop: three players who move at random."""

import smackdown_env as sd

env = sd.env(rules="trap", num_players=3, render_mode="ansi")
env.reset(seed=0)
for seed, agent in enumerate(env.possible_agents):
    env.action_space(agent).seed(seed)

for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    assert observation is not None
    if terminated or truncated:
        print(f"{agent} gets {reward:+g}")
        env.step(None)
    else:
        env.step(env.action_space(agent).sample(observation["action_mask"]))

print(env.render())
