"""The plain scripts that `count`, `prepare` and `clean` are measured against. The other scripts here run them.

python benchmarks/scripts.py NAME CORPUS FOLDER_OR_TOKENIZER
"""

import json
import sys
from pathlib import Path


def _write_halves(text: str, encode, folder: Path) -> None:
    import numpy as np

    cut = int(len(text) * 0.9)
    for name, half in (("train.bin", text[:cut]), ("val.bin", text[cut:])):
        np.array(encode(half), dtype=np.uint16).tofile(folder / name)


def gpt2(corpus: Path, folder: Path) -> None:
    import tiktoken

    _write_halves(corpus.read_text("utf-8"), tiktoken.get_encoding("gpt2").encode_ordinary, folder)


def char(corpus: Path, folder: Path) -> None:
    text = corpus.read_text("utf-8")
    ids = {character: number for number, character in enumerate(sorted(set(text)))}
    _write_halves(text, lambda half: [ids[character] for character in half], folder)


def fast_count(corpus: Path, tokenizer: Path) -> None:
    import fastokens

    encode = fastokens.Tokenizer.from_file(str(tokenizer)).encode_batch_flat
    total = 0
    with corpus.open(encoding="utf-8") as file:
        while lines := file.readlines(1 << 22):
            ids, _ = encode([json.loads(line)["text"] for line in lines])
            total += len(ids) // 4
    print(total)


def count(corpus: Path, _: Path) -> None:
    import tiktoken

    encode = tiktoken.get_encoding("gpt2").encode_ordinary
    with corpus.open(encoding="utf-8", newline="") as file:
        texts = (json.loads(line)["text"] for line in file) if corpus.suffix == ".jsonl" else [file.read()]
        print(sum(len(encode(text)) for text in texts))


def minhash(corpus: Path, folder: Path) -> None:
    """Exact and near copies only, with tokui's settings: 5-grams, 128 permutations, 16 bands of 8, and 0.8."""
    from datasketch import MinHash, MinHashLSH

    index, blank, seen, kept = MinHashLSH(num_perm=128, params=(16, 8)), MinHash(num_perm=128), set(), []
    with corpus.open(encoding="utf-8") as lines, (folder / "clean.jsonl").open("w", encoding="utf-8") as output:
        for line in lines:
            text = json.loads(line)["text"].strip()
            if hash(text) in seen:
                continue
            seen.add(hash(text))
            signature = blank.copy()
            signature.update_batch(
                [gram.encode() for gram in {text[at : at + 5] for at in range(max(1, len(text) - 4))}]
            )
            if not any(signature.jaccard(kept[rival]) >= 0.8 for rival in index.query(signature)):
                index.insert(len(kept), signature)
                kept.append(signature)
                output.write(line)


if __name__ == "__main__":
    name, corpus, path = sys.argv[1:]
    scripts = {"gpt2": gpt2, "char": char, "count": count, "fast_count": fast_count, "minhash": minhash}
    scripts[name](Path(corpus), Path(path))
