"""`infx history`."""
