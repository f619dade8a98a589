"""Run the same commands in an earlier checkout and in this one, by turns, to see what a change has cost.

The earlier checkout needs no install of its own, if this environment has what it depends on.
"""

import argparse
import os
import shlex
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import Measurement, measure

HERE = Path(__file__).resolve().parent.parent


def run_in(checkout: Path, arguments: list[str]) -> Measurement:
    os.environ["PYTHONPATH"] = str(checkout)
    with tempfile.TemporaryDirectory() as folder:
        words = [word.replace("OUT", folder) for word in arguments]
        return measure([sys.executable, "-P", "-m", "tokui", *words], quiet=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="A checkout of the earlier version.")
    parser.add_argument("commands", nargs="+", help="Each in quotes, without `tokui`. OUT stands for an empty folder.")
    parser.add_argument("--repeat", type=int, default=5)
    args = parser.parse_args()
    print("| Command | Earlier | Now | Time | Memory |\n|---|--:|--:|--:|--:|")
    for command in args.commands:
        rounds = [[run_in(place, shlex.split(command)) for place in (args.earlier, HERE)] for _ in range(args.repeat)]
        then, now = (Measurement(*map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True))
        cells = [f"{run.seconds:.2f} s, {run.peak_bytes / 1e6:,.0f} MB" for run in (then, now)]
        cells += [f"{now.seconds / then.seconds:.2f}x", f"{now.peak_bytes / then.peak_bytes:.2f}x"]
        print(f"| `{command}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
