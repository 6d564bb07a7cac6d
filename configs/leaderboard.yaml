# For `smackdown sweep`: every built-in learner at its defaults, with one core and equal time.
format_version: 1
settings:
  seconds: 30
  threads: 1
  reports: 6
  eval_deals: 20_000
games:
  trap: {rules: trap}
  bluff: {rules: bluff}
  trap, 4 players: {rules: trap, num_players: 4, exact_curve: true}
variants:
  ppo: {algorithm: ppo}
  a2c: {algorithm: a2c}
  dqn: {algorithm: dqn}
  mmd: {algorithm: mmd}
  nfsp: {algorithm: nfsp}
  psro: {algorithm: psro}
seeds: [0, 1, 2]
