"""This package cuts a corpus into words as the pre-tokenizer would, and counts them."""
