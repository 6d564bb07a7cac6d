# Self-play where timing is hard: a beaten declarer pays double, and all show after six rounds.
format_version: 1
rules: trap
