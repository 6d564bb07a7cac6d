# Self-play at a table of four.
format_version: 1
rules: trap
num_players: 4
