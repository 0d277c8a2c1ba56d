"""From configs to rows, with their fingerprints and evals."""
