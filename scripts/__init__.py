"""What starts an action, and the tools of this project's developers. None is in the wheel."""
