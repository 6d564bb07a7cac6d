"""The loss of `mmd` and of `psro`'s oracle, and compiled self-play on that loss."""
