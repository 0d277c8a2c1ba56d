"""Checking, extending, repairing and merging the changelog."""
