"""Runs a long job in shards, on this machine's threads or on a Dask cluster, and resumes it."""
