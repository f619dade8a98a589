"""Time `prepare` on a Dask cluster on this machine, with one worker of one thread and then with two.

The serial share is the time in which more workers would not help. From it, Amdahl's law gives an estimate for many.
"""

import argparse
import filecmp
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import psutil
from distributed import Client

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
TERABYTE, MANY = 1e12, 100


class Run(NamedTuple):
    seconds: float
    client: float
    """This and the next two are processor time."""
    scheduler: float
    workers: float


class Cluster:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._file, self._stack = folder / "scheduler.json", stack
        self.scheduler = self._start("scheduler", "--port", "0")
        self.workers: list[psutil.Process] = []
        self.client = stack.enter_context(Client(scheduler_file=str(self._file)))
        self.address = json.loads(self._file.read_bytes())["address"]

    def _start(self, *arguments: str) -> psutil.Process:
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", str(self._file)]
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return psutil.Process(process.pid)

    def add_worker(self) -> None:
        self.workers.append(self._start("worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0"))
        self.client.wait_for_workers(len(self.workers))


def processor_time(*processes: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def ended_children_time() -> float:
    return sum(os.times()[2:4])


def timed(cluster: Cluster, arguments: list[str]) -> Run:
    def clocks() -> list[float]:
        others = processor_time(cluster.scheduler), processor_time(*cluster.workers)
        return [time.perf_counter(), ended_children_time(), *others]

    before = clocks()
    command = [sys.executable, "-m", "tokui", *arguments, "--force", "--cluster", cluster.address]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return Run(*(after - start for after, start in zip(clocks(), before, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="One file, of about a gigabyte.")
    parser.add_argument("-t", "--tokenizer", default="gpt2")
    parser.add_argument("--shuffle", action="store_true")
    args = parser.parse_args()
    flags = ["-t", args.tokenizer, *(["--shuffle"] if args.shuffle else [])]
    runs, starts = [], []
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        cluster = Cluster(folder, stack)
        small = ["prepare", "samples/english.txt", *flags, "-o", str(folder / "small")]
        for number in ("1", "2"):
            cluster.add_worker()
            starts += [timed(cluster, small) for _ in range(2)]  # The first also has a worker import tokui.
            runs.append(timed(cluster, ["prepare", str(args.corpus), *flags, "-o", str(folder / number)]))
        if not all(filecmp.cmp(folder / "1" / file, folder / "2" / file, False) for file in ("train.bin", "val.bin")):
            sys.exit("The data files differ.")
    report(runs, min(starts), args.corpus.stat().st_size)


def report(runs: list[Run], start: Run, size: int) -> None:
    print("| Workers | Time | Speed-up | The client's share of processor time |\n|--:|--:|--:|--:|")
    one = runs[0]
    for number, run in enumerate(runs, 1):
        share = run.client / (run.client + run.scheduler + run.workers)
        print(f"| {number} | {run.seconds:.1f} s | {one.seconds / run.seconds:.2f}x | {share:.1%} |")
    growing = one.seconds - start.seconds
    serial = max(0.0, one.client + one.scheduler - start.client - start.scheduler) / growing
    hours = TERABYTE / size * growing * (serial + (1 - serial) / MANY) / 3600
    print(f"\nAny job takes {start.seconds:.1f} s to start. Of the rest, the client and scheduler do {serial:.2%}.")
    print(f"Estimate for a terabyte on {MANY} workers, if storage keeps up: {hours:.1f} hours.")


if __name__ == "__main__":
    main()
