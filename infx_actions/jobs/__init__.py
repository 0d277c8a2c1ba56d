"""How does one job run, what does it read, and what does it cost?"""
