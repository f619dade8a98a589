"""The limits that a container or a batch system puts on this process, by cgroups v2 or v1."""

import math
from contextlib import suppress
from pathlib import Path

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def own_folders(controller: str = "") -> set[Path]:
    """Those of this process's groups, and of the groups around them. Some may not exist. Only v1 has controllers."""
    try:
        own = {Path(line.split(":", 2)[2].lstrip("/")) for line in OWN_CGROUPS.read_text().splitlines()}
    except OSError:
        return set()
    return {CGROUPS / controller / group for path in own for group in (path, *path.parents)}


def cpu_quota() -> int | None:
    """In cores, rounded up."""
    quotas = []
    for controller, names in (("", ["cpu.max"]), ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"])):
        for folder in own_folders(controller):
            with suppress(OSError, ValueError):  # No such group, or a quota of "max".
                quota, period = (int(word) for name in names for word in (folder / name).read_text().split())
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return min(quotas, default=None)
