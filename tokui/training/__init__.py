"""This package counts a corpus's words, and has a file or a folder for each algorithm that learns from them."""
