"""Everything that speaks to GitHub: its API, its events and its runner."""
