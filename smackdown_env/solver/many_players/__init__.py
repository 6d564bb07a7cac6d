"""Showdowns at larger tables.

Start with `small_decks`, which is the method in plain NumPy. `fourier` is its twin, tuned for the
standard deck. Where that is too slow for one hand, `rollouts` simulates.
"""
