# One network near perfect play at any generated game, as the pretrained `ed-large` was made. It
# reads the rules, so it is a ceiling for the learners that see only rewards.
format_version: 1
rules: large
algorithm: ed
steps: 105e6
batches: 6
batch_games: 3
learning_rate: 0.004
final_learning_rate: 0.00008
reports: 3
checkpoint_every: 35e6
