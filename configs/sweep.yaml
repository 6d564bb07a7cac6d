# For `smackdown sweep`: short runs of two algorithms at two learning rates.
format_version: 1
settings:
  rules: trap
  steps: 2e6
grid:
  algorithm: [ppo, a2c]
  learning_rate: [3e-3, 1.5e-2]
seeds: [0, 1, 2]
