"""Measure the libraries that could encode for tokui, in megabytes a second of processor time, on a corpus's start.

A library that refuses a tokenizer, or gives other ids than its reference, is marked so.
"""

import argparse
import base64
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import peers

os.environ |= {"RAYON_NUM_THREADS": "1", "FASTOKENS_BPE_THREADS": "1"}
SIZE, RECORD = 5_000_000, 3000  # Bytes, and characters.
Encode = Callable[[str], Any]
SPLITS = {"gpt2": "gpt2", "cl100k_base": "gpt4", "o200k_base": "o200k"}


def texts_in(corpus: str) -> list[str]:
    texts, size = [""], 0
    for document in peers.documents(corpus):
        if (size := size + len(document.encode())) > SIZE:
            break
        texts += [document] if len(texts[-1]) > RECORD else [texts.pop() + document]
    return texts


def builders(name: str, folder: Path) -> dict[str, Callable[[], Encode]]:
    """The reference comes first."""
    import fastokens
    import gigatoken
    import tiktoken
    import tokenizers

    from tokui.tokenizer.encoders.fastokens import PUBLISHED_PATTERNS
    from tokui.tokenizer.pipeline import PATTERNS

    def flat(compiled: Any) -> Encode:
        return lambda text: memoryview(compiled.encode_batch_flat([text])[0]).cast("I")

    def without_offsets(compiled: Any) -> Encode:
        return lambda text: compiled.encode_batch_fast([text], add_special_tokens=False)[0].ids

    if name not in SPLITS:
        return {
            "reference": lambda: without_offsets(tokenizers.Tokenizer.from_file(name)),
            "fastokens": lambda: flat(fastokens.Tokenizer.from_file(name)),
            "gigatoken": lambda: gigatoken.Tokenizer(name).encode,
        }
    encoding, path, split = tiktoken.get_encoding(name), folder / "ranks.tiktoken", SPLITS[name]
    ranks = enumerate(map(encoding.decode_single_token_bytes, range(len(encoding.token_byte_values()))))
    path.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(data), rank) for rank, data in ranks))
    return {
        "reference": lambda: encoding.encode_ordinary,
        "fastokens": lambda: flat(fastokens.Tokenizer.from_tiktoken(str(path), (PATTERNS | PUBLISHED_PATTERNS)[split])),
        "gigatoken": lambda: gigatoken.Tokenizer.from_tiktoken(path, pretokenizer=split, special_tokens={}).encode,
    }


def cell(build: Callable[[], Encode], corpora: list[list[str]], expected: dict[int, list[list[int]]]) -> str:
    try:
        encode = build()
    except Exception:  # The libraries raise nothing narrower.
        return "refuses it"
    speeds = []
    for number, texts in enumerate(corpora):
        start = time.process_time()
        encoded = list(map(encode, texts))
        speed = sum(len(text.encode()) for text in texts) / (time.process_time() - start) / 1e6
        found = [ids if isinstance(ids, list) else ids.tolist() for ids in encoded]
        speeds.append(f"{speed:.0f}" if found == expected.setdefault(number, found) else "other ids")
    return ", ".join(speeds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+")
    parser.add_argument("-t", "--tokenizer", action="append", required=True, help=f"A tokenizer.json, or {[*SPLITS]}.")
    args = parser.parse_args()
    corpora = list(map(texts_in, args.corpus))
    print("| Tokenizer | tiktoken or `tokenizers` | fastokens | gigatoken |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name in args.tokenizer:
            expected: dict[int, list[list[int]]] = {}
            cells = [cell(build, corpora, expected) for build in builders(name, Path(folder)).values()]
            print(f"| {Path(name).parent.name or name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
