"""Time `encode`, `count`, `chunk`, `eval`, `prepare` and `clean` as whole processes, beside plain scripts."""

import argparse
import filecmp
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import Measurement, measure

TOKUI = [sys.executable, "-m", "tokui"]
SCRIPTS = [sys.executable, str(Path(__file__).with_name("scripts.py"))]
ONE_LINER = "import tiktoken; print(*tiktoken.get_encoding('gpt2').encode('hello'))"


def figures(runs: list[Measurement]) -> tuple[float, str]:
    seconds = median(run.seconds for run in runs)
    return seconds, f"{seconds:.2f} s, {max(run.peak_bytes for run in runs) / 1e6:,.0f} MB"


def row(title: str, ours: list[str], theirs: list[str] | None = None, rounds: int = 1) -> None:
    """The two take turns, so that a busy machine slows both."""
    commands = [[*TOKUI, *ours], *([theirs] if theirs else [])]
    runs = [[measure(command, quiet=True) for command in commands] for _ in range(rounds)]
    (our_time, our_text), *other = (figures(list(column)) for column in zip(*runs, strict=True))
    peer = f"{other[0][1]} | {other[0][0] / our_time:.2f}x" if other else " | "
    print(f"| {title} | {our_text} | {peer} |", flush=True)


def gguf_row(name: str) -> None:
    """The peer is tokui itself, on the same vocabulary as a tokenizer.json."""
    with tempfile.TemporaryDirectory() as folder:
        for target in ("huggingface", "gguf"):
            command = [*TOKUI, "convert", "-t", name, "--to", target, "-o", folder]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        ours, theirs = (["encode", "-t", f"{folder}/tokenizer.{ending}", "hello"] for ending in ("gguf", "json"))
        row(f"`encode hello` with {Path(name).name} as GGUF, and as tokenizer.json", ours, [*TOKUI, *theirs], rounds=7)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", help="Plain text, for count and prepare.")
    parser.add_argument("--jsonl", help="JSONL with a `text` field, for count, clean and eval.")
    parser.add_argument("--large", help="A much larger JSONL file, to show how time and memory grow.")
    parser.add_argument("--gguf", help="A large tokenizer, such as Qwen2's, to open as GGUF and as tokenizer.json.")
    parser.add_argument("--skip-clean", action="store_true", help="Leave out `clean`, whose peer takes a minute.")
    parser.add_argument("--repeat", type=int, default=3, help="Rounds of `count` and `prepare` beside their scripts.")
    args = parser.parse_args()
    print("| Command | tokui | Plain script | Script's time over tokui's |\n|---|--:|--:|--:|")
    row("`encode -t gpt2 hello`", ["encode", "-t", "gpt2", "hello"], [sys.executable, "-c", ONE_LINER], rounds=15)
    if args.gguf:
        gguf_row(args.gguf)
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        for corpus in filter(None, (args.text, args.jsonl)):
            title = f"`count {Path(corpus).name} -t gpt2`"
            row(title, ["count", corpus, "-t", "gpt2"], [*SCRIPTS, "count", corpus, theirs], rounds=args.repeat)
        if args.text:
            command = ["chunk", args.text, "-t", "gpt2", "--size", "512"]
            row(
                f"`chunk {Path(args.text).name} -t gpt2`, and only counting",
                command,
                [*SCRIPTS, "count", args.text, theirs],
            )
        for name in ("gpt2", "char") if args.text else ():
            command = ["prepare", args.text, "-t", name, "-o", ours, "--force"]
            row(
                f"`prepare {Path(args.text).name} -t {name}`",
                command,
                [*SCRIPTS, name, args.text, theirs],
                rounds=args.repeat,
            )
            if not all(filecmp.cmp(f"{ours}/{file}", f"{theirs}/{file}", False) for file in ("train.bin", "val.bin")):
                sys.exit("The data files differ.")
        for corpus in filter(None, (args.jsonl, args.large)):
            name, peer = Path(corpus).name, [*SCRIPTS, "minhash", corpus, theirs] if corpus == args.jsonl else None
            if not args.skip_clean:
                row(f"`clean {name}`", ["clean", corpus, "-o", f"{ours}/clean.jsonl", "--force"], peer)
            row(f"`eval {name} -t gpt2`", ["eval", corpus, "-t", "gpt2"])
            if corpus == args.large:
                row(f"`count {name} -t gpt2`", ["count", corpus, "-t", "gpt2"])
            row(f"`prepare {name} -t gpt2`", ["prepare", corpus, "-t", "gpt2", "-o", ours, "--force"])


if __name__ == "__main__":
    main()
