# One network near perfect play at any generated game, as the pretrained `ed-large` was made. It
# reads the rules, so it is a ceiling for the learners that see only rewards.
format_version: 1
rules: large
algorithm: ed
hidden: [256, 256, 256, 256]
precision: bfloat16
steps: 300e6
batches: 12
batch_games: 3
learning_rate: 0.002
final_learning_rate: 0.00002
reports: 4
checkpoint_every: 20e6
