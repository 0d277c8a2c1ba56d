"""`infx gate`."""
