"""`infx inputs`."""
