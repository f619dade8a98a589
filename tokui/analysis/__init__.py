"""Figures that describe a tokenizer."""
