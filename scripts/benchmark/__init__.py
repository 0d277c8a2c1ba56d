"""Measuring our own speed on any repository."""
