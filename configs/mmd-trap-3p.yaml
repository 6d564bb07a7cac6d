# The compiled learner at a table of 3.
format_version: 1
rules: trap
num_players: 3
algorithm: mmd
