"""The recipes that configs name, and whether the two agree."""
