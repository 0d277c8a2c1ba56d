"""`infx bisect`."""
