# The compiled learner on `bluff`, at its defaults.
format_version: 1
rules: bluff
algorithm: mmd
