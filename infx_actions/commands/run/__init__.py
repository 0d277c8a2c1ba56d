"""`infx run`."""
