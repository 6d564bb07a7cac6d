"""The ways to measure an agent, which `evaluate` chooses among.

Each is a function that fills in a report. Its keywords are the options that it takes.
"""
