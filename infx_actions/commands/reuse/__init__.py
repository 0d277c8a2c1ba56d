"""`infx reuse`."""
