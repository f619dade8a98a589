"""This package writes a base's model again, with the rows of its vocabulary grown or moved. It needs no torch."""
