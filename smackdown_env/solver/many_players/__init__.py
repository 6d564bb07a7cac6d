"""Showdowns at larger tables: exactly by `fourier`, and for one hand by `rollouts`."""
