"""This package applies a tokenizer's chat template, and finds what a model is to learn in the result."""
