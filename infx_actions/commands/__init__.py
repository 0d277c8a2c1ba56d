"""The entry points: the only code that uses click or prints."""
