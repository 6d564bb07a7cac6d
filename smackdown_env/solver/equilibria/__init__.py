"""Finding an equilibrium at two players, and keeping it."""
