# One policy for any game, as the pretrained `mmd-train` was made: `mmd`'s defaults for a list,
# for longer.
format_version: 1
rules: train
algorithm: mmd
steps: 160e6
reports: 6
threads: 1
held_out: test  # as its published figure is. To tune a variant of it, use validation
