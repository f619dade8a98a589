"""Chats, as a tokenizer's template renders them."""
