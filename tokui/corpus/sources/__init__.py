"""This package finds the files that hold the text, from the path, glob or URL that a person names."""
