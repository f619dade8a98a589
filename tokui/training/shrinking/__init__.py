"""Choose the tokens of a base that a corpus needs, and number them again."""
