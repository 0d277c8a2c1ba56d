"""`infx lint`."""
