"""Unigram begins with every repeated substring, and prunes those that the corpus misses least."""
