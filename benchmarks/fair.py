"""Time `tokui train --fair` beside plain BPE and beside `ParityBpeTrainer`, and give what each language then costs.

python benchmarks/fair.py PARALLEL CORPUS...

Each CORPUS is a .txt or a .jsonl file, and PARALLEL has a .txt file of the same name for each.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from measure import measure
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

FIXED_TOKENS = 259


def documents(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8") as lines:
        yield from (json.loads(line)["text"] if path.suffix == ".jsonl" else line for line in lines)


def train_reference(corpora: list[Path], parallel: list[Path], size: int, folder: str) -> None:
    """It has the settings that tokui chooses by default."""
    tokenizer, merges = Tokenizer(models.BPE()), size - FIXED_TOKENS
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.ParityBpeTrainer(
        num_merges=merges,
        global_merges=merges // 2,
        variant="window",
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    trainer.train_from_iterator(tokenizer, list(map(documents, corpora)), list(map(documents, parallel)))
    tokenizer.save(f"{folder}/tokenizer.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parallel", type=Path)
    parser.add_argument("corpus", type=Path, nargs="+")
    parser.add_argument("--vocab-size", type=int, default=16000)
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--reference", metavar="DIR", help=argparse.SUPPRESS)
    args = parser.parse_args()
    parallel = [args.parallel / f"{corpus.stem}.txt" for corpus in args.corpus]
    if args.reference:
        train_reference(args.corpus, parallel, args.vocab_size, args.reference)
        return
    size = ["--vocab-size", str(args.vocab_size)]
    plain = [sys.executable, "-m", "tokui", "train", *map(str, args.corpus), "--preset", "minimind", *size]
    fair = [*plain, "--fair", "--parallel", str(args.parallel)]
    commands = {
        "plain BPE": [*plain, "-o"],
        "`--fair`": [*fair, "-o"],
        "`--fair --fair-after 0 --fair-window 0`": [*fair, "--fair-after", "0", "--fair-window", "0", "-o"],
        "`ParityBpeTrainer`": [sys.executable, *sys.argv, "--reference"],
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    costs = {}
    for _ in range(args.repeat):
        for name, command in commands.items():
            with tempfile.TemporaryDirectory() as folder:
                seconds[name].append(measure([*command, folder], quiet=True).seconds)
                encode = Tokenizer.from_file(f"{folder}/tokenizer.json").encode
                costs[name] = [sum(len(encode(line).ids) for line in documents(text)) for text in parallel]
    print(f"| Trainer | Time | Over plain | {' | '.join(text.stem for text in parallel)} | Worst over best |")
    print("|---|" + "--:|" * (len(parallel) + 3))
    for name, own in costs.items():
        time, each = median(seconds[name]), " | ".join(f"{cost:,}" for cost in own)
        ratio = time / median(seconds["plain BPE"])
        print(f"| {name} | {time:.1f} s | {ratio:.2f} | {each} | {max(own) / min(own):.2f} |")


if __name__ == "__main__":
    main()
