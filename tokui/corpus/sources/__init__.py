"""From what a person names to the files that hold the text."""
