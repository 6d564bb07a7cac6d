# A short run: exploitability of about 0.002 on `trap`, in a second or two.
format_version: 1
rules: trap
algorithm: mmd
steps: 5e6
final_learning_rate: 0.001
final_entropy: 0.004
magnet: 0.06
averaging: 0.1
