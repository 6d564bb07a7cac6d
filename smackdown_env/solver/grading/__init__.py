"""Grading a policy: what it wins, its best response, its mistakes, and what a choice is worth."""
