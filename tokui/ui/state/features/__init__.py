"""Each feature of the explorer has a file, with the requests that panes send and the handler that carries them out."""
