"""Drops the documents that nobody should train on, and accounts for each one."""
