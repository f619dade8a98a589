"""This package stores a run in files, and returns to it."""
