"""Which deployment serves most within the goals, and what its tokens cost."""
