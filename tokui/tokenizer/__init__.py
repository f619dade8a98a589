"""This package has one value for any tokenizer, ours or published, and the recipe that makes one."""
