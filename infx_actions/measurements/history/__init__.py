"""The measurements of every merge, kept on a branch of the repository."""
