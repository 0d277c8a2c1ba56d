"""The trend page: each curve of the history over time."""
