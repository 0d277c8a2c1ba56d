# The lowest score, from 0 to 1, at which an eval passes. Once you know your model's score, set it
# a little below that, as in `default: { gsm8k: 0.9 }`. Until then only a baseline judges a score.
default: {}
