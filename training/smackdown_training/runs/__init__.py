"""A training run: its loop, its folder, its checkpoints and its metrics."""
