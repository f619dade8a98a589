"""How many cores and how much memory this process may use, also inside a container."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
# These are M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_MMAP_MAX of mallopt(3), for `reusing_memory` and after it.
_MALLOC_OPTIONS = {-1: ((1 << 31) - 1, 48 << 20), -3: (24 << 20, 24 << 20), -4: (0, 1 << 16)}


def _own_folders(controller: str = "") -> set[Path]:
    """List the folders of this process's cgroups, and of those around them.

    Some may not exist, and only v1 has controllers.
    """
    try:
        own = {Path(line.split(":", 2)[2].lstrip("/")) for line in OWN_CGROUPS.read_text().splitlines()}
    except OSError:
        return set()
    return {CGROUPS / controller / group for path in own for group in (path, *path.parents)}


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


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Have glibc keep all that is freed meanwhile. A model's step would otherwise fault a gigabyte in anew."""
    import ctypes

    set_option = getattr(ctypes.CDLL(None) if sys.platform == "linux" else None, "mallopt", lambda *_: 0)
    for option, (meanwhile, _) in _MALLOC_OPTIONS.items():
        set_option(option, meanwhile)
    try:
        yield
    finally:
        for option, (_, afterwards) in _MALLOC_OPTIONS.items():
            set_option(option, afterwards)
        give_back_memory()


def give_back_memory() -> None:
    """glibc keeps what threads have freed, and no other thread can use it. Other systems need no asking."""
    import ctypes

    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
