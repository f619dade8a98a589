"""One value for any tokenizer, ours or published."""
