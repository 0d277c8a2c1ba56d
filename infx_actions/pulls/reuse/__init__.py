"""Letting a finished sweep stand in for the sweep of a merge, decided before that merge."""
