"""A base's model, with the rows of its vocabulary grown or moved. It needs no torch."""
