"""The files of a repository, read into what the rules look at."""
