"""The Export tab, and the pane that takes its place while a model is tuned."""
