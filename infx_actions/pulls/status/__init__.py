"""The sweep's verdict as a commit status."""
