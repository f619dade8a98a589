"""Each command is a file here, beside the parser, the flags and the output that they share."""
