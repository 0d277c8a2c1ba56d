"""From a plan to jobs that fit GitHub, and from one job to its launcher and results."""
