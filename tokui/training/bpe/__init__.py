"""Byte-pair encoding joins the commonest pair at each step. `trainer.py` has that loop."""
