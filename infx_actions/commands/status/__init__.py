"""`infx status`."""
