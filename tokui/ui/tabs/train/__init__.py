"""The Train tab steps through a run, and lets the user steer it."""
