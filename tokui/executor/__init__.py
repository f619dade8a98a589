"""Runs a long job in shards, on this machine or on a Dask cluster, and resumes it. Start at `run.py`."""
