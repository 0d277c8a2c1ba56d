"""Measuring points again: repeats, and turns with the base."""
