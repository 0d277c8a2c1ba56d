"""Verifying a code owner's sign-off, check by check."""
