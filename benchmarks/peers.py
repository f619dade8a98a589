"""Train with another library, as a process that imports nothing else. train.py runs this.

python benchmarks/peers.py PEER CORPUS MERGES OUTPUT [PATTERN]

All work on bytes with PATTERN or GPT-2's split. OUTPUT is a JSON list of the merges, with their parts in hex.
"""

import json
import lzma
import sys
from collections.abc import Iterator
from pathlib import Path

SPECIALS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTES_OF_STAND_INS = dict(enumerate((byte for byte in range(256) if byte not in _PRINTABLE), 256))


def is_jsonl(corpus: str) -> bool:
    return corpus.removesuffix(".xz").endswith(".jsonl")


def is_plain(corpus: str) -> bool:
    return not is_jsonl(corpus) and not corpus.endswith(".xz")


def documents(corpus: str) -> Iterator[str]:
    """Lines with their newline, or the `text` of each JSON record."""
    with (lzma.open if corpus.endswith(".xz") else open)(corpus, "rt", encoding="utf-8") as lines:
        yield from (json.loads(line)["text"] for line in lines if line.strip()) if is_jsonl(corpus) else lines


def merges_in(tokenizer_json: Path) -> list[list[str]]:
    """Each merge's two parts, in hex."""
    merges = json.loads(tokenizer_json.read_bytes())["model"]["merges"]
    return [[part.translate(_BYTES_OF_STAND_INS).encode("latin-1").hex() for part in merge] for merge in merges]


def with_tokenizers(corpus: str, merges: int, output: Path, pattern: str = GPT2) -> list[list[str]]:
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    if pattern != GPT2:
        split = pre_tokenizers.Split(Regex(pattern), "isolated")
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [split, pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)]
        )
    trainer = trainers.BpeTrainer(
        vocab_size=len(SPECIALS) + 256 + merges,
        special_tokens=SPECIALS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    if is_plain(corpus):
        tokenizer.train([corpus], trainer)
    else:
        tokenizer.train_from_iterator(documents(corpus), trainer)
    tokenizer.save(str(output))
    return merges_in(output)


def with_rustbpe(corpus: str, merges: int, output: Path, pattern: str = GPT2) -> list[list[str]]:
    """It tells only the token that each merge made, so each has one part."""
    import rustbpe

    tokenizer = rustbpe.Tokenizer()
    tokenizer.train_from_iterator(documents(corpus), 256 + merges, pattern=pattern)
    ranked = sorted(tokenizer.get_mergeable_ranks(), key=lambda entry: entry[1])
    return [[bytes(data).hex()] for data, _ in ranked[256:]]


def with_gigabpe(corpus: str, merges: int, output: Path) -> list[list[str]]:
    """Its alphabet is only the bytes that occur, so the caller adds their number to `merges`."""
    import gigabpe

    size = len(SPECIALS) + merges
    gigabpe.train_tokenizer([corpus], size, str(output), pretokenizer="bytelevel", special_tokens=SPECIALS)
    return merges_in(output)


PEERS = {"tokenizers": with_tokenizers, "rustbpe": with_rustbpe, "gigabpe": with_gigabpe}

if __name__ == "__main__":
    peer, corpus, merges, output, *pattern = sys.argv[1:]
    Path(output).write_text(json.dumps(PEERS[peer](corpus, int(merges), Path(output), *pattern)))
