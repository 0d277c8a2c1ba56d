# The lowest score, from 0 to 1, at which an eval passes. docs/operators/results.md has the rules.
default:
  gsm8k: 0.85
  gpqa_diamond_cot_n_shot: 0.25

# A model's own thresholds, by its model-prefix, come before the defaults.
models:
  wren:
    gsm8k: 0.88
