"""One model of a chat, and the dialects that are read into it."""
