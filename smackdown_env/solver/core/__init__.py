"""Every hand, numbered; the public tree over them; tabular policies; and two-player showdowns."""
