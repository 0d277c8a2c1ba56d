"""What a change does to the rows."""
