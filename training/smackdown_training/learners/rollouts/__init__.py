"""Playing deals to learn from, choosing the opponents in them, and the gradient that they give."""
