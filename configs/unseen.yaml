# For `smackdown sweep`: how well one network plays unseen games, by how many it has learnt from.
format_version: 1
settings:
  network: gated
  hidden: [128, 128, 128]
  optimizer: muon
  steps: 12e6
  threads: 1
  reports: 1
  eval_deals: 2000
  pictures: false
  held_out: test  # as in the published picture. No setting is chosen here
games:
  "1": {rules: "large:1"}
  "10": {rules: "large:10"}
  "100": {rules: "large:100"}
  "1,000": {rules: "large:1000"}
  "50,000": {rules: large}
variants:
  mmd: {tables: 2048, magnet_every: 100}
  ed: {}
seeds: [0]
plot_against: games
