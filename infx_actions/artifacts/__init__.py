"""Downloading the artifacts of a big run that download-artifact cannot see."""
