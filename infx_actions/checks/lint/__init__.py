"""The submission rules that need only the repository."""
