"""Train WordPiece or Unigram with `tokenizers`, as a process that imports nothing else. algorithms.py runs this.

python benchmarks/library_trainers.py LIKE CORPUS OUTPUT

LIKE is a tokenizer.json from tokui, whose pipeline, size and alphabet are used. OUTPUT is another.
"""

import json
import re
import sys
from collections.abc import Iterable
from typing import Any

from peers import documents
from tokenizers import Tokenizer, trainers


def _trained(spec: dict[str, Any], trainer: trainers.Trainer, alphabet: list[str], texts: Iterable[str]) -> Any:
    if "ByteLevel" not in json.dumps(spec["pre_tokenizer"]):  # Otherwise every rare character would take an id.
        rare = re.compile(f"[^{re.escape(''.join(alphabet))}]+")
        texts = (part for text in texts for part in rare.split(text))
    tokenizer = Tokenizer.from_str(json.dumps({**spec, "added_tokens": []}))
    tokenizer.train_from_iterator(texts, trainer)
    return json.loads(tokenizer.to_str())["model"]["vocab"]


def _wordpiece(spec: dict[str, Any], texts: Iterable[str]) -> dict[str, int]:
    tokens = list(spec["model"]["vocab"])
    alphabet = [token for token in tokens if len(token) == 1]
    first = tokens[: tokens.index(alphabet[0])]  # Naming the ## tokens fixes their order.
    options = {"min_frequency": 2, "special_tokens": first, "initial_alphabet": alphabet, "show_progress": False}
    return _trained(spec, trainers.WordPieceTrainer(vocab_size=len(tokens), **options), alphabet, texts)


def _unigram(spec: dict[str, Any], texts: Iterable[str]) -> list[Any]:
    vocab = spec["model"]["vocab"]
    fixed = [entry for entry in vocab if entry[1] == vocab[0][1]]
    alphabet = [piece for piece, _ in vocab[len(fixed) :] if len(piece) == 1]
    trainer = trainers.UnigramTrainer(
        vocab_size=len(vocab) - len(fixed), initial_alphabet=alphabet, show_progress=False
    )
    return fixed + _trained(spec, trainer, alphabet, texts)


def library_trained(like: Tokenizer, texts: Iterable[str]) -> Tokenizer:
    spec = json.loads(like.to_str())
    spec["model"]["vocab"] = (_unigram if spec["model"]["type"] == "Unigram" else _wordpiece)(spec, texts)
    return Tokenizer.from_str(json.dumps(spec))


if __name__ == "__main__":
    like, corpus, output = sys.argv[1:]
    library_trained(Tokenizer.from_file(like), documents(corpus)).save(output)
