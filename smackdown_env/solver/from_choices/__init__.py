"""Grading an agent that is known only by some of its choices."""
