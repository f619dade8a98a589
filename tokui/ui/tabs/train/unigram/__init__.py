"""The Train tab of a Unigram run, which prunes where the others merge."""
