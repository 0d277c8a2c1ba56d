"""`infx carry`."""
