"""What every kernel shares: how we compile and cache, threads, and short vectors."""
