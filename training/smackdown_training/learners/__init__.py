"""The `Learner` interface, the collector, and one file for each algorithm."""
