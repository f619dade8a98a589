"""A real Dask scheduler and its workers, as processes on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parent.parent
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(is_so, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.workers = folder, [], []
        self.address = None

    def _start(self, *arguments):
        paths = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
        environment = {**os.environ, "PYTHONPATH": paths, "DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        for name in ("FASTOKENS_BPE_THREADS", "RAYON_NUM_THREADS"):  # A user's workers do not inherit these from tokui.
            environment.pop(name, None)
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", "scheduler.json"]
        with open(self.folder / f"{len(self.processes)}.log", "wb") as log:
            self.processes.append(subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log))
        return self.processes[-1]

    def _has_address(self):
        try:
            self.address = json.loads((self.folder / "scheduler.json").read_bytes())["address"]
        except (OSError, ValueError):
            return False
        return True

    def client(self):
        from distributed import Client

        return Client(self.address, set_as_default=False)

    def staff(self, number):
        """Start workers of one thread until that many are alive."""
        if not self.processes:
            self._start("scheduler", "--port", "0")
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < number:
            self.workers.append(self._start("worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0"))
        wait_until(self._has_address)
        with self.client() as client:
            wait_until(lambda: len(client.nthreads()) == number)


@contextmanager
def running_cluster(folder):
    cluster = Cluster(folder)
    try:
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()
