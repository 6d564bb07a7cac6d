"""Playing deals to learn from, and choosing the opponents in them."""
