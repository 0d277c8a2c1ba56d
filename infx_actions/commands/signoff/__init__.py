"""`infx signoff`."""
