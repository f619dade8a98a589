"""A file for each feature of the explorer: the requests that panes send, and the handler that carries them out."""
