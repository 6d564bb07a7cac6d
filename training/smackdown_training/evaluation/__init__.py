"""Measuring agents. The results are data, which `reports` shows."""
