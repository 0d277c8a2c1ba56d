"""Building the tree that each published action needs."""
