"""Time `tokui extend` beside `tokui train --preset minimind` on the same corpus, by turns, as whole processes."""

import argparse
import sys
import tempfile
from statistics import median

from measure import Measurement, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("base")
    parser.add_argument("--add", default="8000")
    parser.add_argument("--repeat", type=int, default=3)
    args = parser.parse_args()
    commands = {"train": ["--preset", "minimind"], "extend": ["--base", args.base, "--add", args.add]}
    runs: dict[str, list[Measurement]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(args.repeat):
            for name, flags in commands.items():
                command = [sys.executable, "-m", "tokui", name, args.corpus, *flags, "-o", folder, "--force"]
                runs[name].append(measure(command, quiet=True))
    seconds = {name: median(run.seconds for run in found) for name, found in runs.items()}
    print("| Command | Time | Over train's | Memory |\n|---|--:|--:|--:|")
    for name, found in runs.items():
        peak = max(run.peak_bytes for run in found) / 1e6
        print(f"| {name} | {seconds[name]:.1f} s | {seconds[name] / seconds['train']:.2f} | {peak:,.0f} MB |")


if __name__ == "__main__":
    main()
