"""Thin adapters from the engines to PettingZoo and Gymnasium."""
