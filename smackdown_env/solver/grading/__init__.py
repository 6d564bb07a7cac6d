"""Grading a policy: what it wins, its best response, its mistakes, and its action values."""
