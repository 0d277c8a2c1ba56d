"""Eval scores: collect them from artifacts, reconcile them with the plan, and gate them."""
