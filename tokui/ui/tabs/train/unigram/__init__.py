"""A Unigram run has a Train tab of its own, since it prunes where the others merge."""
