"""Time `tokui train --preset minimind` against other trainers, each as a whole process on the same text.

The corpus is text, or JSONL with a `text` field, plain or .xz. gigabpe reads only lines of plain text, so
when it takes part the corpus is first written out as that, outside the timing, and every trainer reads the copy.
"""

import argparse
import json
import statistics
import sys
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import peers
from measure import measure

from tokui.core.system import cores
from tokui.tokenizer.pipeline import split_pattern

BASE_SIZE = len(peers.SPECIALS) + 256
Merges = list[list[str]]


class Result(NamedTuple):
    seconds: float
    peak_bytes: int
    merges: Merges


def as_lines(corpus: str, copy: Path) -> int:
    """Write the documents as lines of text, and give the number of distinct bytes in them."""
    characters: set[str] = set()
    with copy.open("w", encoding="utf-8", newline="\n") as file:
        for document in peers.documents(corpus):
            text = document.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n") + "\n"
            characters.update(text)
            file.write(text)
    return len(set("".join(characters).encode()))


def train(name: str, corpus: str, args: argparse.Namespace, distinct_bytes: int, folder: Path) -> Result:
    output, vocab_size = folder / name, args.vocab_size
    pattern = split_pattern("gpt2", args.digits) if args.digits else args.split_regex
    if name == "tokui":
        flags = ["--preset", "minimind", "--vocab-size", str(vocab_size), "-o", str(output), "--force"]
        if pattern:
            flags.append(f"--digits={args.digits}" if args.digits else f"--split-regex={pattern}")
        measured = measure([sys.executable, "-m", "tokui", "train", corpus, *flags], quiet=True)
        return Result(*measured, peers.merges_in(output / "tokenizer.json"))
    merges = vocab_size - BASE_SIZE + (distinct_bytes if name == "gigabpe" else 0)
    command = [sys.executable, peers.__file__, name, corpus, str(merges), str(output)]
    measured = measure([*command, pattern] if pattern else command, quiet=True)
    return Result(*measured, json.loads(output.read_bytes()))


def agreement(merges: Merges, reference: Merges) -> str:
    if merges and len(merges[0]) == 1:
        reference = [["".join(merge)] for merge in reference]
    if merges == reference:
        return "yes"
    same = next((n for n, (a, b) in enumerate(zip(merges, reference, strict=False)) if a != b), None)
    return "no, another number of merges" if same is None else f"no, from merge {same + 1:,}"


def print_table(results: dict[str, list[Result]]) -> None:
    seconds = {name: statistics.median(run.seconds for run in runs) for name, runs in results.items()}
    peaks = {name: max(run.peak_bytes for run in runs) for name, runs in results.items()}
    print("| Trainer | Time | vs tokui | Peak memory | vs tokui | Merges | Equal to BpeTrainer's |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for name, (run, *_) in results.items():
        equal = agreement(run.merges, results["tokenizers"][0].merges) if "tokenizers" in results else "not run"
        print(
            f"| {name} {version(name)} | {seconds[name]:.1f} s | {seconds[name] / seconds['tokui']:.2f}x "
            f"| {peaks[name] / 1e6:,.0f} MB | {peaks[name] / peaks['tokui']:.2f}x | {len(run.merges):,} | {equal} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--vocab-size", type=int, default=6400)
    parser.add_argument("--peers", nargs="*", choices=peers.PEERS, help="By default, all that are installed.")
    parser.add_argument("--repeat", type=int, default=1, help="Rounds. The table has the median time, and the peak.")
    split = parser.add_mutually_exclusive_group()
    split.add_argument("--digits", type=int, help="The longest run of digits in a piece, for every trainer.")
    split.add_argument("--split-regex", help="The split's pattern, for every trainer.")
    args = parser.parse_args()
    names = [name for name in peers.PEERS if find_spec(name)] if args.peers is None else args.peers
    if args.digits or args.split_regex:
        names = [name for name in names if name != "gigabpe"]  # It takes no pattern.
    if missing := [name for name in names if not find_spec(name)]:
        parser.error(f"first run: pip install {' '.join(missing)}")

    results: dict[str, list[Result]] = {name: [] for name in ("tokui", *names)}
    with tempfile.TemporaryDirectory() as temporary:
        folder, corpus, distinct_bytes = Path(temporary), args.corpus, 256
        if "gigabpe" in names:
            corpus = str(folder / "lines.txt")
            distinct_bytes = as_lines(args.corpus, Path(corpus))
        for _ in range(args.repeat):
            for name, runs in results.items():
                runs.append(train(name, corpus, args, distinct_bytes, folder))
                print(f"{name}: {runs[-1].seconds:.1f} s", file=sys.stderr)
        form = " as lines of text" if "gigabpe" in names else ""
        size = Path(corpus).stat().st_size / 1e6
    print(f"{Path(args.corpus).name}{form}, {size:,.1f} MB, {args.vocab_size:,} tokens, {cores()} cores\n")
    print_table(results)


if __name__ == "__main__":
    main()
