"""Reading master configs and the runners file, in every format, into one model."""
