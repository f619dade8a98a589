"""This package holds what every layer needs. It knows nothing of tokens, or of their file formats."""
