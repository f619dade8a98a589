"""The pager takes the whole screen, and shows a file as tokens."""
