"""`tokui clean` writes a corpus again as JSONL, without its duplicates and junk.

Start at `run.py`. The filters themselves are in `corpus/filter/`.
"""
