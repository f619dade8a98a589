"""`tokui prepare` writes a corpus as the token ids that a model trains on. `run.py` takes it through three steps.

- `read.py` parses the corpus onto the tape, which is its text on disk. `tape_writer.py` does that for one shard, and
  applies the chat template.
- `tokenize.py` encodes the tape into blocks of ids.
- `write.py` shuffles the blocks if that is asked for, and has a class of `layouts.py` write the trainer's files.

`split_by_position.py` sets val aside before tokenizing. With a shuffle or repeats, `split_by_lot.py` does so after.
"""
