"""Showdowns against one opponent, and the regret minimiser that finds equilibria."""
