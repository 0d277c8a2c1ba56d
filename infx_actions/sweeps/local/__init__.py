"""A whole sweep on this machine, with no GitHub."""
