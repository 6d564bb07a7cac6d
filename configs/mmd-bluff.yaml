# The compiled learner on `bluff`, as the pretrained `mmd-bluff` was made. Without the last three
# lines its magnet trails the policy, as it does by default.
format_version: 1
rules: bluff
algorithm: mmd
magnet: 0.12
magnet_every: 200
magnet_step: 1
