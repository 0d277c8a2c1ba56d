"""The machine that a job runs on: its GPUs, whether they are fit, and what a row says of it."""
