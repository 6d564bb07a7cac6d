"""Stored files: their format versions, and writing them whole or not at all."""
