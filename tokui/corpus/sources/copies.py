"""What a compressed file or an archive holds that also lies beside it, unpacked."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from tokui.core.progress import Monitor
from tokui.corpus.sources.archives import entries_in
from tokui.corpus.sources.compression import decompressed
from tokui.corpus.sources.litter import without_litter
from tokui.corpus.sources.suffixes import suffixes_of

BLOCK = 1 << 20


def is_unpacked_beside(packed: Path, sizes: Mapping[Path, int | None], monitor: Monitor) -> bool:
    """`sizes` has the files that are read with it."""
    copy = packed.with_suffix("")
    if sizes.get(copy) is None:
        return False
    with (
        packed.open("rb") as raw,
        decompressed(str(packed), raw, suffixes_of(packed.name).compression) as data,
        copy.open("rb") as other,
    ):
        while block := data.read(BLOCK):
            monitor.check()
            if block != other.read(len(block)):
                return False
    return True


def members_not_beside(archive: Path, sizes: Mapping[Path, int | None], monitor: Monitor) -> list[str] | None:
    """None where it was not unpacked. A member's path and size tell its copy."""
    own_folder = archive.with_name(archive.stem.removesuffix(".tar"))
    has_copy = {}
    with archive.open("rb") as raw, closing(entries_in(str(archive), raw, suffixes_of(archive.name))) as entries:
        for path, size, _ in entries:
            monitor.check()
            has_copy[path] = size in (sizes.get(archive.parent / path), sizes.get(own_folder / path))
            is_first = len(has_copy) == 1
            if not without_litter([path]):
                del has_copy[path]
            elif is_first and not has_copy[path] and not own_folder.is_dir():
                return None  # To list a compressed tar is to unpack it.
    return [str(path) for path in without_litter(has_copy) if not has_copy[path]] if any(has_copy.values()) else None
