"""Lessons as data: what one is, and how its file is read. The explorer plays them."""
