# The compiled learner on `bluff`, at a table of 3.
format_version: 1
rules: bluff
num_players: 3
algorithm: mmd
