"""Deduplication. `exact.py` removes equal documents, `near.py` near duplicates, and `repeats.py` repeated passages."""
