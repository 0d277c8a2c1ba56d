"""Putting a working pipeline into another repository."""
