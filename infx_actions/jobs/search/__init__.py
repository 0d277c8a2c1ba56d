"""A job that searches for the highest concurrency which meets its goals."""
