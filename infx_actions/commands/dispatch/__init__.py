"""`infx dispatch`."""
