"""Drops the documents that nobody should train on, and accounts for each one.

Start at `pipeline.py`. Each filter has a file, and those that remove duplicates are in `dedup/`.
"""
