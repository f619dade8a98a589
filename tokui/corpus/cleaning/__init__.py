"""Filters that take junk and copies out of a stream of documents."""
