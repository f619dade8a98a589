"""A corpus as the token ids that nanoGPT trains on."""
