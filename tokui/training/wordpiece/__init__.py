"""WordPiece: the merges of BPE, with a mark on the tokens that continue a word, and a choice of two scores."""
