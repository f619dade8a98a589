"""Run a command, and report its wall time and the peak memory of it and its children together.

python benchmarks/measure.py COMMAND...
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from typing import NamedTuple

import psutil

INTERVAL = 0.25  # Looking for children takes milliseconds, from a core that the command may be using.


class Measurement(NamedTuple):
    seconds: float
    peak_bytes: int


def _resident(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def _wait(process: subprocess.Popen[bytes]) -> int:
    """Give the system's own record of the process's peak where there is one: samples can miss a short one."""
    if not hasattr(os, "wait4"):
        process.wait()
        return 0
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _run(command: Sequence[str], quiet: bool) -> Measurement:
    samples, finished = [0], threading.Event()

    def sample(root: psutil.Process) -> None:
        while not finished.wait(INTERVAL):
            samples.append(_resident(root))

    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL if quiet else None) as process:
        threading.Thread(target=sample, args=(psutil.Process(process.pid),), daemon=True).start()
        try:
            recorded = _wait(process)
        finally:
            finished.set()
    seconds = time.perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Measurement(seconds, max(recorded, *samples))


def measure(command: Sequence[str], *, quiet: bool = False) -> Measurement:
    """On Linux a process's peak starts at its parent's, so the parent is a new and small one."""
    with ProcessPoolExecutor(1, get_context("spawn")) as parent:
        return parent.submit(_run, command, quiet).result()


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        result = _run(sys.argv[1:], quiet=False)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    print(f"{result.seconds:.2f} s, {result.peak_bytes / 1e6:,.0f} MB at the peak", file=sys.stderr)
