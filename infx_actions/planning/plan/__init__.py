"""A changelog change to the jobs that it asks for."""
