# One network for any generated game, from rewards alone, as the pretrained `mmd-large` was made.
format_version: 1
rules: large
algorithm: mmd
network: gated
hidden: [128, 128, 128]
optimizer: muon
steps: 100e6
tables: 8192
learning_rate: 0.003
final_learning_rate: 0.0002
magnet_every: 50
averaging: 0.1
reports: 5
checkpoint_every: 20e6
threads: 1
