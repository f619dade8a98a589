"""Documents to merges."""
