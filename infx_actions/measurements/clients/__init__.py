"""Reading what load generators write, and making result rows of it."""
