"""Measuring agents, and showing the results as tables and pictures."""
