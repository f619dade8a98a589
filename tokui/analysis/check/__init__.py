"""This package finds what is wrong with a model's tokenizer: in its ids, its chat template, its text and its rows."""
