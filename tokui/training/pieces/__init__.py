"""Documents to distinct pieces with their counts."""
