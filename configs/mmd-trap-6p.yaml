# The compiled learner at a table of 6.
format_version: 1
rules: trap
num_players: 6
algorithm: mmd
