# The compiled learner on `trap`, at its defaults.
format_version: 1
rules: trap
algorithm: mmd
