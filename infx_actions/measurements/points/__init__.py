"""Planned points, their results, and which results count."""
