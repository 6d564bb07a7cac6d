# For `smackdown sweep`: every built-in learner at its defaults, with one core and equal time.
format_version: 1
settings:
  seconds: 30
  threads: 1
  reports: 6
  eval_deals: 20_000
  pictures: false
games:
  tiny: {rules: tiny}
  trap: {rules: trap}
  bluff: {rules: bluff}
  tiny, 3 players: {rules: tiny, num_players: 3}
variants:
  ppo: {algorithm: ppo}
  a2c: {algorithm: a2c}
  dqn: {algorithm: dqn}
  mmd: {algorithm: mmd}
  mmd, fixed magnet: {algorithm: mmd, magnet: 0}
  nfsp: {algorithm: nfsp}
  psro: {algorithm: psro}
  coarse table: {algorithm: "examples.own_learner:Tabular"}
seeds: [0, 1, 2]
