"""What each job reads: its files, its key, and whether it can start at all."""
