"""Write a corpus again as JSONL, without its copies and junk."""
