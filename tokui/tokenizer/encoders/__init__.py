"""One small interface over every kind of tokenizer."""
