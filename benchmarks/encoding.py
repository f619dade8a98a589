"""Time `count` beside a script that calls fastokens, and `prepare` and `eval` beside `count`, as whole processes.

Plain text is first cut into records. A tokenizer called `default` is tokui's own recipe, with 16,000 tokens, trained on
a sample of the corpora.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from commands import SCRIPTS, TOKUI
from measure import Measurement, measure

RECORD = 3000  # Characters.
SMALL_FILES, SMALL_FILE, LONG_LINE = 5000, 2000, 20_000_000


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def as_records(corpus: Path, folder: Path) -> Path:
    if corpus.suffix == ".jsonl":
        return corpus
    copy = folder / f"{corpus.stem}.jsonl"
    with corpus.open(encoding="utf-8") as lines, copy.open("w", encoding="utf-8") as records:
        while text := "".join(lines.readlines(RECORD)):
            print(json.dumps({"text": text}, ensure_ascii=False), file=records)
    return copy


def as_tokenizer_json(name: str, corpora: list[str], folder: Path) -> Path:
    output = folder / Path(name).name
    if name == "default":
        output_of([*TOKUI, "train", *corpora, "--sample", "30MB", "--vocab-size", "16000", "-o", str(output)])
    else:
        output_of([*TOKUI, "convert", "-t", name, "--to", "huggingface", "-o", str(output)])
    return output


def by_turns(commands: list[list[str]], rounds: int) -> list[Measurement]:
    """Give each command's median time and its peak. They take turns, so that a busy machine slows them all."""
    runs = zip(*([measure(command, quiet=True) for command in commands] for _ in range(rounds)), strict=True)
    return [Measurement(median(run.seconds for run in own), max(run.peak_bytes for run in own)) for own in runs]


def bulk_row(corpus: Path, tokenizer: Path, folder: Path, rounds: int) -> str:
    script = [*SCRIPTS, "fast_count", str(corpus), str(tokenizer / "tokenizer.json")]
    count, prepare, evaluate = (
        [*TOKUI, name, str(corpus), "-t", str(tokenizer)] for name in ("count", "prepare", "eval")
    )
    if rounds > 1 and output_of(count).split()[0] != output_of(script).strip():
        sys.exit("The totals differ.")
    theirs, *ours = by_turns([script, count, [*prepare, "-o", str(folder / "data"), "--force"], evaluate], rounds)
    counted, prepared, evaluated = (run.seconds for run in ours)
    ratios = f"{counted / theirs.seconds:.2f} | {prepared / counted:.2f} | {evaluated / counted:.2f}"
    memory = f"{max(run.peak_bytes for run in ours) / 1e6:,.0f} MB"
    return f"| {corpus.name} | {tokenizer.name} | {theirs.seconds:.1f} s | {counted:.1f} s | {ratios} | {memory} |"


def print_shapes(corpus: Path, tokenizer: Path, folder: Path, rounds: int) -> None:
    """Count the same text as it is, and in an awkward shape."""
    with corpus.open(encoding="utf-8") as file:
        text = file.read(LONG_LINE)
    short = text[: SMALL_FILES * SMALL_FILE]
    (folder / "small").mkdir()
    for start in range(0, len(short), SMALL_FILE):
        (folder / "small" / f"{start}.txt").write_text(short[start : start + SMALL_FILE], "utf-8")
    for name, own in {"short.txt": short, "lines.txt": text, "line.txt": text.replace("\n", " ")}.items():
        (folder / name).write_text(own, "utf-8")
    print("\n| Text | Time | As one file of lines | Ratio |\n|---|--:|--:|--:|")
    for title, names in {
        "5,000 files of 2 kB": ("small", "short.txt"),
        "one line of 20 MB": ("line.txt", "lines.txt"),
    }.items():
        odd, plain = by_turns([[*TOKUI, "count", str(folder / name), "-t", str(tokenizer)] for name in names], rounds)
        print(f"| {title} | {odd.seconds:.2f} s | {plain.seconds:.2f} s | {odd.seconds / plain.seconds:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+", help="Plain text, or JSONL with a `text` field.")
    parser.add_argument("-t", "--tokenizer", action="append", required=True)
    parser.add_argument("--repeat", type=int, default=3, help="Rounds. With more than one, totals are compared too.")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=".") as temporary:
        folder = Path(temporary)
        corpora = [as_records(Path(name), folder) for name in args.corpus]
        tokenizers = [as_tokenizer_json(name, list(map(str, corpora)), folder) for name in args.tokenizer]
        print("| Corpus | Tokenizer | Script | `count` | Over the script's | `prepare` over `count` ", end="")
        print("| `eval` over `count` | Most memory |\n|---|---|--:|--:|--:|--:|--:|--:|")
        for corpus in corpora:
            for tokenizer in tokenizers:
                print(bulk_row(corpus, tokenizer, folder, args.repeat), flush=True)
        if plain := [Path(name) for name in args.corpus if not name.endswith(".jsonl")]:
            print_shapes(plain[0], tokenizers[0], folder, args.repeat)


if __name__ == "__main__":
    main()
