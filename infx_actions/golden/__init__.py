"""Golden acceptance lengths: the curves, the lookup, and each engine's way to pin one."""
