"""A sweep against its baseline: faster, slower, or only noise."""
