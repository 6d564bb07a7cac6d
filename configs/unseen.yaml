# For `smackdown sweep`: how well a policy plays unseen games, by how many it has learnt from.
format_version: 1
settings:
  algorithm: mmd
  steps: 12e6
  threads: 1
  reports: 1
  eval_deals: 2000
  pictures: false
  held_out: test  # as in the published picture. No setting is chosen here
games:
  "1": {rules: "train:1"}
  "10": {rules: "train:10"}
  "100": {rules: "train:100"}
  "1,000": {rules: train}
seeds: [0, 1, 2]
plot_against: games
