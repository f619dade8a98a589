"""A lesson is data, read from a TOML file. The explorer plays it."""
