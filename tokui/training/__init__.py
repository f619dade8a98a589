"""Counted pieces, and a folder for each algorithm that learns from them."""
