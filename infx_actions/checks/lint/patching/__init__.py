"""Finding where a script, a Python program or a patch file edits the installed engine."""
