"""From configs to rows, with their nodes, DRAM, fingerprints and evals."""
