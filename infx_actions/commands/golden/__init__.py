"""`infx golden`."""
