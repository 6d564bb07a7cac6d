"""What all table sizes share: every hand, numbered, and the passes forward and back over them."""
