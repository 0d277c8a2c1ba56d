"""Writing to the history branch: the sweep of a merge, or earlier rows."""
