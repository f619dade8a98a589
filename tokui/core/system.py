"""How many cores and how much memory this process may use, also inside a container."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from functools import cache
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.options import size_argument

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

# Each row, for cgroups v2 and v1, names the folder, the limit, the use, and the part of the use that is only cache.
_CGROUP_FILES = (
    ("", "memory.max", "memory.current", ("inactive_file", "active_file")),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", ("total_inactive_file", "total_active_file")),
)


class _Malloc(IntEnum):
    """These are options of mallopt(3)."""

    TRIM_THRESHOLD = -1
    TOP_PAD = -2
    MMAP_THRESHOLD = -3
    MMAP_MAX = -4
    ARENA_MAX = -8


# Each has its value for `reusing_memory`, and the one for afterwards.
_MALLOC_OPTIONS = {
    _Malloc.TRIM_THRESHOLD: ((1 << 31) - 1, 48 << 20),
    _Malloc.MMAP_THRESHOLD: (24 << 20, 24 << 20),
    _Malloc.MMAP_MAX: (0, 1 << 16),
}


def _own_folders(controller: str = "") -> set[Path]:
    """List the folders of this process's cgroups, and of those around them.

    Some may not exist, and only v1 has controllers.
    """
    try:
        own = {Path(line.split(":", 2)[2].lstrip("/")) for line in OWN_CGROUPS.read_text().splitlines()}
    except OSError:
        return set()
    return {CGROUPS / controller / group for path in own for group in (path, *path.parents)}


@cache
def cpu_quota() -> int | None:
    """Give the container's quota in cores, rounded up, or None if it has none."""
    quotas = []
    for controller, names in (("", ["cpu.max"]), ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"])):
        for folder in _own_folders(controller):
            with suppress(OSError, ValueError):  # The group may be missing, or have a quota of "max".
                quota, period = (int(word) for name in names for word in (folder / name).read_text().split())
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return min(quotas, default=None)


def cores() -> int:
    """Count the cores that the process may run on, and that its container's quota pays for."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, cpu_quota() or allowed)


class NotEnoughMemory(TokuiError):
    def __init__(self, problem: str, fitting: float) -> None:
        scale = 10 ** max(0, int(math.log10(max(1, fitting))) - 1)
        self.sample = max(1, int(fitting // scale * scale))
        super().__init__(tr("{problem} Use --sample {size}.", problem=problem, size=size_argument(self.sample)))


def _left_in_cgroups() -> list[int]:
    left = []
    for controller, limit, use, cached in _CGROUP_FILES:
        for folder in _own_folders(controller):
            with suppress(OSError, ValueError):  # The group may be missing, or have a limit of "max".
                figures = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
                used = int((folder / use).read_text()) - sum(int(figures.get(name, 0)) for name in cached)
                left.append(int((folder / limit).read_text()) - used)
    return left


def free_memory() -> int:
    """Give the least that the machine, a container and `ulimit -v` leave."""
    import psutil

    left = [psutil.virtual_memory().available, *_left_in_cgroups()]
    if sys.platform == "linux" and (limit := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        left.append((limit - psutil.Process().memory_info().vms) // 2)  # The engine reserves twice what it fills.
    return max(0, min(left))


@cache
def keep_freed_memory() -> None:
    """Have glibc reuse temporaries, whose pages it would give back and fault in again. That costs about 50 MB.

    Its thresholds rise to the size of a block that is freed, up to 32 MB: see mallopt(3). This one is never touched.
    """
    bytes(24 << 20)


def _set_malloc_option(option: _Malloc, value: int) -> None:
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(option, value)


def limit_freed_memory(threads: int) -> None:
    """Have glibc keep little of what is freed. The caches of threads that have ended would otherwise pile up."""
    _set_malloc_option(_Malloc.ARENA_MAX, threads)
    _set_malloc_option(_Malloc.TOP_PAD, 4 << 20)
    _set_malloc_option(_Malloc.MMAP_THRESHOLD, 2 << 20)
    _set_malloc_option(_Malloc.TRIM_THRESHOLD, 16 << 20)


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Have glibc keep all that is freed meanwhile. A model's step would otherwise fault a gigabyte in anew."""
    for option, (meanwhile, _) in _MALLOC_OPTIONS.items():
        _set_malloc_option(option, meanwhile)
    try:
        yield
    finally:
        for option, (_, afterwards) in _MALLOC_OPTIONS.items():
            _set_malloc_option(option, afterwards)
        give_back_memory()


def give_back_memory() -> None:
    """glibc keeps what threads have freed, and no other thread can use it. Other systems need no asking."""
    import ctypes

    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
