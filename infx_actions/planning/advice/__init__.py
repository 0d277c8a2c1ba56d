"""Findings on configs that can be expanded, but probably do not run as their author meant."""
