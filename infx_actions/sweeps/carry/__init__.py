"""Letting a job that passed in an earlier run of the pull request stand in this one."""
