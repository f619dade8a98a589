"""This package has a reader for each format that a corpus comes in. `file.py` opens a file and chooses one."""
