# Learn to read an opponent of the `known` population over 50 deals.
format_version: 1
rules: bluff
series: 50
opponents: known
steps: 24e6
hidden: [64, 64]
learning_rate: 0.008
final_learning_rate: 0
entropy: 0.1
final_entropy: 0.006
