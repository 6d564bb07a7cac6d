# A whole study of a new network. From this folder:  smackdown sweep study.yaml
# The table and the picture for a paper are then sweeps/study/final.tex and final.pdf.
format_version: 1
settings:
  rules: train
  held_out: validation  # the curves are on this list, and the settings are chosen on it
  algorithm: mmd
  steps: 4e6
  reports: 4
  threads: 1
  pictures: false
variants:
  attention: {network: "attention:Attention"}
  built-in: {}
grid:  # each variant gets its own best value
  learning_rate: [0.003, 0.01]
seeds: [0, 1, 2]
baselines: [mmd-train]  # beside random and the best threshold rule
final: test  # only the chosen settings are graded on this list
