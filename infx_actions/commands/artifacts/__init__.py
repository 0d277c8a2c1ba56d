"""`infx artifacts`."""
