"""The `Learner` interface, and one file for each algorithm. Their helpers are in the folders."""
