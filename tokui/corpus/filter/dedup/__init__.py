"""Removes duplicates: exact ones by hash, near ones by MinHash, and repeated lines."""
