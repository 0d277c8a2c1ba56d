"""The `infx shadow` command."""
