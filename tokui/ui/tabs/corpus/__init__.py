"""The Corpus tab opens a corpus, and holds the options of the recipe, of reading and of cleaning."""
