"""`infx matrix`."""
