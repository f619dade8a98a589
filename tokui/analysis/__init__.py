"""Measure, compare and explain tokenizers and runs. Nothing here changes one."""
