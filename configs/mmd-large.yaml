# One network for any generated game, from rewards alone, as the pretrained `mmd-large` was made.
format_version: 1
rules: large
algorithm: mmd
network: gated
hidden: [128, 128, 128]
optimizer: muon
precision: bfloat16
critic: [128, 128]
steps: 330e6
tables: 5120
learning_rate: 0.002
final_learning_rate: 0.00005
entropy: 0.09
final_entropy: 0.023
magnet_every: 60
averaging: 0.1
reports: 6
checkpoint_every: 25e6
threads: 1
