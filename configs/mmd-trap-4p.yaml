# The compiled learner at a table of 4.
format_version: 1
rules: trap
num_players: 4
algorithm: mmd
