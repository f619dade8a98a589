"""The tabs, a folder each. None imports another."""
