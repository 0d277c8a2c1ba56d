"""What every command shares: options, rendering, and the one place errors are caught."""
