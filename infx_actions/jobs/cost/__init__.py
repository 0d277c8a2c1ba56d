"""GPU-hours before they are spent, and the budget."""
