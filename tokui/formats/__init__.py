"""This package opens and writes tokenizers. `format.py` says what a format declares, and `registry.py` lists them."""
