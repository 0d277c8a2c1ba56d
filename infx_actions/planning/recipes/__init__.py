"""The recipes that configs name: finding them, and reading what they state."""
