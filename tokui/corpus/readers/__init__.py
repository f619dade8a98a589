"""A file for each format that a corpus comes in. Each turns one file into documents."""
