"""What turns text into ids for each model. A tokenizer builds its own when it is first used."""
