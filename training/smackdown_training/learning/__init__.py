"""Everything that needs torch: the SB3 models and the loop that trains them."""
