"""`infx results`."""
