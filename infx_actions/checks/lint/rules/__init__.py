"""One module for each rule, or pair of rules. `review.py` runs them."""
