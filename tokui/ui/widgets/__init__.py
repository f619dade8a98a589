"""These are the widgets that several tabs share, and the parts from which all panes are built."""
