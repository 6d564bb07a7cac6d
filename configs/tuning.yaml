# For `smackdown sweep`: the tuning of the defaults with a wager, on a seed that the leaderboard
# does not use. Each variant spells out every setting that those defaults change.
format_version: 1
settings:
  rules: bluff
  threads: 1
  reports: 1
  eval_deals: 1000
  pictures: false
seeds: [100]
variants:
  ppo 1: {algorithm: ppo, batch_size: 4096, learning_rate: 0.015, final_learning_rate: 0.003, entropy: 0.1, final_entropy: 0.006, gae_lambda: 0.5, averaging: 0.2, tables: 4096, rollout_steps: 8, clip_range: 0.2}
  ppo 2: {algorithm: ppo, batch_size: 2048, learning_rate: 0.008, final_learning_rate: 0.003, entropy: 0.6, final_entropy: 0.05, gae_lambda: 0.5, averaging: 0.2, tables: 4096, rollout_steps: 8, clip_range: 0.2}
  ppo 3: {algorithm: ppo, batch_size: 4096, learning_rate: 0.01, final_learning_rate: 0.005, entropy: 0.3, final_entropy: 0.05, gae_lambda: 0.8, averaging: 0.2, tables: 4096, rollout_steps: 8, clip_range: 0.2}
  ppo 4: {algorithm: ppo, tables: 2048, rollout_steps: 4, batch_size: 4096, learning_rate: 0.005, final_learning_rate: 0.003, entropy: 0.3, final_entropy: 0.04, gae_lambda: 0.5, averaging: 0.2, clip_range: 0.2}
  ppo 5: {algorithm: ppo, batch_size: 2048, learning_rate: 0.012, final_learning_rate: 0.006, entropy: 0.6, final_entropy: 0.03, gae_lambda: 0.8, averaging: 0.2, tables: 4096, rollout_steps: 8, clip_range: 0.2}
  ppo 6: {algorithm: ppo, hidden: [64, 64], batch_size: 2048, learning_rate: 0.008, final_learning_rate: 0.005, entropy: 0.5, final_entropy: 0.03, gae_lambda: 0.8, averaging: 0.2, tables: 4096, rollout_steps: 8, clip_range: 0.2}
  ppo 7: {algorithm: ppo, tables: 2048, batch_size: 2048, learning_rate: 0.012, final_learning_rate: 0.006, entropy: 0.4, final_entropy: 0.03, gae_lambda: 0.8, averaging: 0.2, rollout_steps: 8, clip_range: 0.2}
  ppo 8: {algorithm: ppo, batch_size: 1024, learning_rate: 0.012, final_learning_rate: 0.01, entropy: 0.6, final_entropy: 0.02, gae_lambda: 0.8, averaging: 0.3, tables: 4096, rollout_steps: 8, clip_range: 0.2}
  ppo 9: {algorithm: ppo, rollout_steps: 4, batch_size: 2048, learning_rate: 0.015, final_learning_rate: 0.008, entropy: 0.3, final_entropy: 0.03, gae_lambda: 0.9, clip_range: 0.1, averaging: 0.3, tables: 4096}
  ppo 10: {algorithm: ppo, batch_size: 2048, learning_rate: 0.02, final_learning_rate: 0.012, entropy: 0.6, final_entropy: 0.03, gae_lambda: 0.8, averaging: 0.2, tables: 4096, rollout_steps: 8, clip_range: 0.2}
  ppo 11: {algorithm: ppo, tables: 2048, rollout_steps: 4, batch_size: 1024, learning_rate: 0.004, final_learning_rate: 0.002, clip_range: 0.05, entropy: 0.6, final_entropy: 0.03, gae_lambda: 0.8, averaging: 0.2}
  a2c 1: {algorithm: a2c, tables: 4096, rollout_steps: 8, learning_rate: 0.015, final_learning_rate: 0.003, entropy: 0.1, final_entropy: 0.006, gae_lambda: 0.5, averaging: 0.2}
  a2c 2: {algorithm: a2c, tables: 2048, rollout_steps: 4, learning_rate: 0.01, final_learning_rate: 0.003, entropy: 0.3, final_entropy: 0.05, gae_lambda: 0.5, averaging: 0.2}
  a2c 3: {algorithm: a2c, tables: 2048, rollout_steps: 4, learning_rate: 0.01, final_learning_rate: 0.003, entropy: 0.1, final_entropy: 0.006, gae_lambda: 0.5, averaging: 0.2}
  a2c 4: {algorithm: a2c, tables: 1024, rollout_steps: 4, learning_rate: 0.006, final_learning_rate: 0.003, entropy: 0.15, final_entropy: 0.03, gae_lambda: 0.5, averaging: 0.2}
  a2c 5: {algorithm: a2c, tables: 1024, rollout_steps: 4, learning_rate: 0.01, final_learning_rate: 0.005, entropy: 0.6, final_entropy: 0.05, gae_lambda: 0.8, averaging: 0.2}
  a2c 6: {algorithm: a2c, tables: 2048, rollout_steps: 4, learning_rate: 0.02, final_learning_rate: 0.008, entropy: 0.6, final_entropy: 0.04, gae_lambda: 0.8, averaging: 0.2}
  a2c 7: {algorithm: a2c, tables: 1024, rollout_steps: 4, learning_rate: 0.005, final_learning_rate: 0.003, entropy: 0.6, final_entropy: 0.04, gae_lambda: 0.8, averaging: 0.2}
  a2c 8: {algorithm: a2c, tables: 2048, rollout_steps: 4, learning_rate: 0.01, final_learning_rate: 0.005, entropy: 1.0, final_entropy: 0.08, gae_lambda: 0.8, averaging: 0.2}
  a2c 9: {algorithm: a2c, tables: 2048, rollout_steps: 2, learning_rate: 0.012, final_learning_rate: 0.008, entropy: 0.6, final_entropy: 0.03, gae_lambda: 0.8, averaging: 0.3}
  a2c 10: {algorithm: a2c, tables: 2048, rollout_steps: 2, learning_rate: 0.006, final_learning_rate: 0.004, entropy: 1.0, final_entropy: 0.05, gae_lambda: 0.9, averaging: 0.3}
  dqn 1: {algorithm: dqn, learning_rate: 0.015, final_learning_rate: 0.003, averaging: 0.2, replay_size: 250_000}
  dqn 2: {algorithm: dqn, learning_rate: 0.003, final_learning_rate: 0, averaging: 0, replay_size: 4_000_000}
  dqn 3: {algorithm: dqn, opponents: {self: 1, past: 3}, pool_size: 32, pool_every: 400_000, learning_rate: 0.005, final_learning_rate: 0, averaging: 0.2, replay_size: 4_000_000}
  dqn 4: {algorithm: dqn, learning_rate: 0.005, final_learning_rate: 0.001, averaging: 0.2, exploration: 0.2, final_exploration: 0.1, replay_size: 1_000_000}
  dqn 5: {algorithm: dqn, learning_rate: 0.01, final_learning_rate: 0.005, averaging: 0.4, replay_size: 50_000}
  dqn 6: {algorithm: dqn, tables: 1024, learning_rate: 0.02, final_learning_rate: 0.01, averaging: 0.4, exploration: 0.1, replay_size: 20_000}
  dqn 7: {algorithm: dqn, learning_rate: 0.003, final_learning_rate: 0.003, averaging: 0.6, replay_size: 50_000}
  dqn 8: {algorithm: dqn, opponents: {self: 1, past: 3}, pool_size: 32, pool_every: 400_000, learning_rate: 0.005, final_learning_rate: 0.001, averaging: 0.2, replay_size: 100_000}
  dqn 9: {algorithm: dqn, rollout_steps: 2, learning_rate: 0.002, final_learning_rate: 0.002, averaging: 0.4, replay_size: 20_000}
  dqn 10: {algorithm: dqn, learning_rate: 0.01, final_learning_rate: 0.005, averaging: 0.4, final_exploration: 0.3, replay_size: 50_000}
  mmd 1: {algorithm: mmd, magnet: 0.12, magnet_every: 200, magnet_step: 1}
  mmd 2: {algorithm: mmd, magnet: 0.12, magnet_every: 4, magnet_step: 0.03}
  mmd 3: {algorithm: mmd, magnet: 0.3, magnet_every: 4, magnet_step: 0.1}
  mmd 4: {algorithm: mmd, magnet: 0.6, magnet_every: 4, magnet_step: 0.2}
  nfsp 1: {algorithm: nfsp, tables: 4096, batch_size: 4096, learning_rate: 0.003, exploration: 0.06, replay_size: 200_000, reservoir_size: 500_000}
  nfsp 2: {algorithm: nfsp, tables: 2048, batch_size: 2048, learning_rate: 0.005, exploration: 0.06, replay_size: 200_000, reservoir_size: 500_000}
  nfsp 3: {algorithm: nfsp, tables: 4096, batch_size: 4096, learning_rate: 0.003, anticipation: 0.15, exploration: 0.02, replay_size: 200_000, reservoir_size: 500_000}
  nfsp 4: {algorithm: nfsp, tables: 4096, batch_size: 4096, learning_rate: 0.003, exploration: 0.02, replay_size: 50_000, reservoir_size: 2_000_000}
  nfsp 5: {algorithm: nfsp, tables: 2048, batch_size: 2048, learning_rate: 0.005, anticipation: 0.5, exploration: 0.02, replay_size: 50_000, reservoir_size: 500_000}
  nfsp 6: {algorithm: nfsp, tables: 1024, batch_size: 2048, learning_rate: 0.005, exploration: 0.02, replay_size: 50_000, reservoir_size: 1_000_000}
  nfsp 7: {algorithm: nfsp, tables: 1024, batch_size: 1024, learning_rate: 0.005, exploration: 0.06, replay_size: 200_000, reservoir_size: 500_000}
  nfsp 8: {algorithm: nfsp, tables: 2048, batch_size: 2048, learning_rate: 0.01, exploration: 0.06, replay_size: 200_000, reservoir_size: 500_000}
  nfsp 9: {algorithm: nfsp, tables: 2048, batch_size: 2048, learning_rate: 0.005, final_learning_rate: 0.001, exploration: 0.06, replay_size: 200_000, reservoir_size: 2_000_000}
  nfsp 10: {algorithm: nfsp, tables: 2048, batch_size: 2048, learning_rate: 0.005, anticipation: 0.2, exploration: 0.06, replay_size: 50_000, reservoir_size: 500_000, target_every: 2}
  psro 1: {algorithm: psro, tables: 4096, oracle_steps: 600_000}
  psro 2: {algorithm: psro, tables: 2048, oracle_steps: 300_000}
  psro 3: {algorithm: psro, tables: 4096, oracle_steps: 600_000, entropy: 0.15, exploration: 0.05}
  psro 4: {algorithm: psro, tables: 2048, oracle_steps: 200_000, match_deals: 2, meta_solver: uniform}
  psro 5: {algorithm: psro, tables: 1024, oracle_steps: 300_000, entropy: 0.04}
  psro 6: {algorithm: psro, tables: 2048, oracle_steps: 200_000, match_deals: 10_000}
  psro 7: {algorithm: psro, tables: 4096, oracle_steps: 400_000, match_deals: 20_000}
  psro 8: {algorithm: psro, tables: 2048, oracle_steps: 300_000, match_deals: 20_000, exploration: 0.5}
  psro 9: {algorithm: psro, tables: 2048, oracle_steps: 300_000, learning_rate: 0.01, match_deals: 20_000}
  psro 10: {algorithm: psro, tables: 2048, oracle_steps: 300_000, entropy: 0.1, gae_lambda: 0.8, match_deals: 20_000}
