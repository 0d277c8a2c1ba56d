"""One job on its runner: its variables, its commands, and what it uploads."""
