# For `smackdown sweep`: how near each learner gets in equal time, as the game grows.
format_version: 1
settings:
  seconds: 10
  threads: 1
  reports: 2
  eval_deals: 2000
  pictures: false
games:
  tiny: {rules: tiny}
  test-0: {rules: test-0}
  bluff, 1 round: {rules: bluff, max_rounds: 1}
  bluff, 3 rounds: {rules: bluff, max_rounds: 3}
  bluff: {rules: bluff}
variants:
  ppo: {algorithm: ppo}
  mmd: {algorithm: mmd}
seeds: [0, 1, 2]
plot_against: information_states
