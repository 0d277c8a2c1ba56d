"""`infx links`."""
