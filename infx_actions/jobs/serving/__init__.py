"""The built-in launcher: one server and one client for all points of a deployment."""
