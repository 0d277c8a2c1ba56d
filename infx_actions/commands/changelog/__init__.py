"""`infx changelog`."""
