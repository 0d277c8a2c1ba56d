"""Watching the main branch: what a night measures, its losses, and the commit behind one."""
