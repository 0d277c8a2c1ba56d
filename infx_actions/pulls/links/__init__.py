"""The comments that link a run and remind a contributor."""
