"""The training process. It reads a line of settings, lines of texts and `null`, and writes the model."""

import json
import os
import signal
import sys
from collections.abc import Iterator
from threading import Thread

from tokenizers import Tokenizer, trainers


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _texts() -> Iterator[list[str]]:
    while (texts := json.loads(sys.stdin.buffer.readline())) is not None:
        yield texts
    Thread(target=_end_with_parent, daemon=True).start()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides.
    spec, trainer, options = json.loads(sys.stdin.buffer.readline())
    tokenizer = Tokenizer.from_str(json.dumps(spec))
    tokenizer.train_from_iterator(_texts(), getattr(trainers, trainer)(**options, show_progress=False))
    sys.stdout.buffer.write(tokenizer.model.__getstate__())
