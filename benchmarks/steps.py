"""Time each step of a whole run in the model, and then each undo, with the snapshot that the explorer takes."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tokui import Recipe, TrainerModel
from tokui.tokenizer.recipe import PRESETS

BUDGET_MS = 100


def timings(model: TrainerModel, move: Callable[[], object], pairs: int) -> list[float]:
    """Milliseconds for each move, until there is none to make."""
    found = []
    while True:
        start = time.perf_counter()
        if move() is None:
            return found
        model.snapshot(pairs)
        found.append(1000 * (time.perf_counter() - start))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--preset", choices=PRESETS, default="default")
    parser.add_argument("--vocab-size", type=int, default=6400)
    parser.add_argument("--base", help="Extend this tokenizer by --vocab-size tokens, in place of a preset.")
    parser.add_argument("--script", help="With --base.")
    parser.add_argument("--pairs", type=int, default=100, help="Rows of the pair table in each snapshot.")
    args = parser.parse_args()

    if args.base:
        model = TrainerModel(Recipe(add=args.vocab_size, script=args.script), base=args.base)
    else:
        model = TrainerModel(Recipe.preset(args.preset, vocab_size=args.vocab_size))
    start = time.perf_counter()
    model.load(args.corpus)
    model.snapshot(args.pairs)
    print(f"{Path(args.corpus).name}, {args.base or args.preset}: loaded in {time.perf_counter() - start:.1f} s\n")
    if model.stopped:
        parser.exit(1, "This corpus has nothing to merge.\n")
    print(f"| Move | Count | Median | 90% | 99% | Slowest | Under {BUDGET_MS} ms |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, move in (("step", model.step), ("undo", model.undo)):
        times = np.array(timings(model, move, args.pairs))
        figures = " | ".join(f"{figure:.1f} ms" for figure in np.percentile(times, (50, 90, 99, 100)))
        print(f"| {name} | {len(times):,} | {figures} | {np.mean(times < BUDGET_MS):.2%} |", flush=True)


if __name__ == "__main__":
    main()
