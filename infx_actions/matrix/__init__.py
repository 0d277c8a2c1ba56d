"""Configs to rows: the model, the one expander, and the choice of evals."""
