"""Showdowns against one opponent."""
