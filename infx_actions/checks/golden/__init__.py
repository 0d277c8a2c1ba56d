"""Golden acceptance lengths: the tables, the lookup, and each engine's way to pin one."""
