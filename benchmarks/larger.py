"""Write ten copies of a corpus, each with other letters, so that a large corpus is new text throughout.

python benchmarks/larger.py CORPUS OUTPUT

In copy k of JSONL each Han character is swapped for the one k places further down the frequency list. In plain text
each letter is swapped for the one k places further on in the alphabet.
"""

import sys
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase

import numpy as np

COPIES, HAN = 10, np.arange(0x4E00, 0xA000)


def main(corpus: Path, output: Path) -> None:
    codes = np.frombuffer(corpus.read_bytes().decode().encode("utf-32-le"), "<u4")
    if corpus.suffix == ".jsonl":
        counts = np.bincount(codes, minlength=HAN[-1] + 1)[HAN]
        alphabets = [HAN[np.argsort(-counts, kind="stable")][: np.count_nonzero(counts)]]
    else:
        alphabets = [np.array(list(map(ord, letters))) for letters in (ascii_lowercase, ascii_uppercase)]
    with output.open("wb") as file:
        for copy in range(COPIES):
            swapped = np.arange(sys.maxunicode + 1, dtype="<u4")
            for alphabet in alphabets:
                swapped[alphabet] = np.roll(alphabet, -copy)
            file.write(swapped[codes].tobytes().decode("utf-32-le").encode())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
