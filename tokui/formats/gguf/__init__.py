"""GGUF: the vocabulary in a llama.cpp model's header."""
