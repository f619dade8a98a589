"""WordPiece and Unigram, trained by `tokenizers`. They cannot pause, so they run in a process that can be ended."""
