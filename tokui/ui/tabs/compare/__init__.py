"""The Compare tab sets tokenizers side by side, on the typed text and on the corpus."""
