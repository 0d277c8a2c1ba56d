"""`infx plan`."""
