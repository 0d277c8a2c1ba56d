"""What is still missing before a first sweep."""
