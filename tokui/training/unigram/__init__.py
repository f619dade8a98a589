"""Unigram: begin with every repeated substring, and prune those that the corpus misses least."""
