"""Whether an event starts a sweep, of which kind, and why."""
