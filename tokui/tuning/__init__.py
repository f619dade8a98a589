"""Run a causal model: measure it, and train its new rows. `plan.py`, `passages.py` and `record.py` need no PyTorch."""
