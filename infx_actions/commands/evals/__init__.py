"""`infx evals`."""
