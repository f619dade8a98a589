"""Time WordPiece and Unigram against the trainers of `tokenizers`, and count what each makes of held-out text.

Both train on the start of a corpus, which is text or JSONL with a `text` field. The megabyte after that is held out.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from threading import Event, Timer

import library_trainers
from measure import measure
from peers import documents
from tokenizers import Tokenizer

from tokui import Cancelled, Recipe, TrainerModel


def first_bytes(texts: Iterator[str], size: float) -> Iterator[str]:
    for text in texts:
        yield text
        if (size := size - len(text.encode())) <= 0:
            return


def slowest_stop(recipe: Recipe, corpus: Path, tries: int, seconds: float) -> float:
    """Cancel runs at times that are spread over their first `seconds`."""
    waits = [0.0]
    for delay in (seconds * (number + 0.5) / tries for number in range(tries)):
        model, cancel, start = TrainerModel(recipe), Event(), time.perf_counter()
        Timer(delay, cancel.set).start()
        try:
            model.load(corpus, cancel=cancel)
            model.run(cancel=cancel)
        except Cancelled:
            waits.append(time.perf_counter() - start - delay)
    return max(waits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--megabytes", type=float, default=20)
    parser.add_argument("--vocab-size", type=int, default=6400)
    parser.add_argument("--algorithms", nargs="+", default=["wordpiece", "unigram"])
    parser.add_argument("--stops", type=int, default=0, help="Also cancel so many runs, and give the longest wait.")
    args = parser.parse_args()
    print("| Algorithm | Trainer | Time | Over tokui's | Memory | Held-out tokens |\n|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        corpus, texts = Path(name, "corpus.jsonl"), documents(args.corpus)
        with corpus.open("w", encoding="utf-8") as file:
            for text in first_bytes(texts, args.megabytes * 1e6):
                print(json.dumps({"text": text}, ensure_ascii=False), file=file)
        held_out = list(first_bytes(texts, 1e6))
        for algorithm in args.algorithms:
            ours, theirs = Path(name, algorithm, "tokenizer.json"), Path(name, "theirs.json")
            flags = ["--algorithm", algorithm, "--vocab-size", str(args.vocab_size), "-o", str(ours.parent)]
            first = measure([sys.executable, "-m", "tokui", "train", str(corpus), *flags], quiet=True)
            second = measure([sys.executable, library_trainers.__file__, str(ours), str(corpus), str(theirs)])
            for trainer, run, path in (("tokui", first, ours), ("tokenizers", second, theirs)):
                tokens = sum(map(len, Tokenizer.from_file(str(path)).encode_batch(held_out)))
                figures = f"{run.seconds:.1f} s | {run.seconds / first.seconds:.1f} | {run.peak_bytes / 1e6:,.0f} MB"
                print(f"| {algorithm} | {trainer} | {figures} | {tokens:,} |", flush=True)
            if args.stops:
                recipe = Recipe(algorithm=algorithm, vocab_size=args.vocab_size)
                wait = slowest_stop(recipe, corpus, args.stops, first.seconds / 2)
                print(f"{algorithm} stops within {wait:.2f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
