"""The game itself: cards, rules, observations and the plain engine. Start with `deal.py`."""
