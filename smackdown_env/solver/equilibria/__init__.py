"""Finding an equilibrium, and keeping it."""
