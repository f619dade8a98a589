"""This package reads a chat from a record, in any of the dialects that datasets use."""
