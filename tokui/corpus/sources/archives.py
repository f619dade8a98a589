"""Read the members of a .zip or a .tar in one pass. Nothing is unpacked under a member's own name.

People often leave an archive beside its unpacked files, so this also finds what would be read twice.
"""

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, Self

from tokui.core.atomic import private_stage
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import cache_folder
from tokui.core.progress import Monitor
from tokui.corpus.encodings import guess_encoding
from tokui.corpus.report import Report
from tokui.corpus.sources.compression import decompressed
from tokui.corpus.sources.datasets import (
    CARD,
    MAX_CARD,
    SAVED_SPLITS,
    FileListing,
    is_data_of_no_split,
    is_dataset_card,
    is_job_scratch,
    is_named_for_split,
)
from tokui.corpus.sources.filenames import Suffixes, is_hidden, is_litter, may_be_litter, suffixes_of, without_litter

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # These are flags of a zip's member.
SEARCHED = 1 << 25  # This many bytes of a tar are listed even if it does not look like a dataset.
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, UnicodeError)

BLOCK = 1 << 20

Members = Generator[tuple[PurePosixPath, IO[bytes]], None, None]
"""Each member is open until the next is asked for."""


class DamagedArchive(TokuiError):
    pass


class ArchiveEntry(NamedTuple):
    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    """It works until the next entry is asked for."""


def _encoding_of_names(names: bytes) -> str:
    """An archive made on Windows has its names in that machine's code page. If that is unclear, their bytes show."""
    encoding, is_sure, _ = guess_encoding(names)
    return encoding if encoding and is_sure else "utf-8"


def _zip_entries(archive: zipfile.ZipFile) -> dict[PurePosixPath, zipfile.ZipInfo]:
    unmarked = [entry for entry in archive.infolist() if not entry.flag_bits & _UTF8_NAME]
    raw_names = {entry: entry.orig_filename.encode("cp437") for entry in unmarked}
    encoding = _encoding_of_names(b"\n".join(name for name in raw_names.values() if not name.isascii()))
    entries = {}
    for entry in archive.infolist():
        name = raw_names[entry].decode(encoding, "backslashreplace") if entry in raw_names else entry.filename
        is_link = stat.S_ISLNK(entry.external_attr >> 16)
        if not is_link and not name.endswith(("/", "\\")):
            entries[PurePosixPath(name.replace("\\", "/"))] = entry
    return entries


def _zip_members(name: str, data: IO[bytes], report: Report) -> Members:
    """Yield the members in order of name, like the files of a folder."""
    with zipfile.ZipFile(data) as archive:
        entries = _zip_entries(archive)
        for path in without_litter(entries):
            if entries[path].flag_bits & _ENCRYPTED:
                report.skip_file(tr("{name} has a password. Unpack it first.", name=f"{name}/{path}"))
                continue
            try:
                member = archive.open(entries[path])
            except NotImplementedError:
                problem = tr("{name} is packed by a method that Python lacks. Unpack it first.", name=f"{name}/{path}")
                report.skip_file(problem)
                continue
            with member:
                yield path, member


class _CheckedHeader(tarfile.TarInfo):
    """tarfile takes a damaged header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: Any) -> Self:
        try:
            return super().fromtarfile(archive)
        except (tarfile.InvalidHeaderError, tarfile.TruncatedHeaderError) as error:  # type: ignore[attr-defined]
            raise tarfile.ReadError(error) from None


def _tar_entries(data: IO[bytes]) -> Iterator[ArchiveEntry]:
    """With `ignore_zeros` it reads to the very end: through tars that were joined, and up to a checksum."""
    with tarfile.open(fileobj=data, mode="r|", tarinfo=_CheckedHeader, ignore_zeros=True, encoding="utf-8") as archive:
        end_of_members = 0
        while entry := archive.next():
            end_of_members = archive.offset
            archive.members.clear()  # type: ignore[attr-defined]  # There may be millions.
            if entry.isfile():
                raw_name = entry.name.encode("utf-8", "surrogateescape")
                name = raw_name.decode(_encoding_of_names(raw_name), "backslashreplace")
                yield ArchiveEntry(PurePosixPath(name), entry.size, partial(archive.extractfile, entry))  # type: ignore[arg-type]
        if archive.offset == end_of_members:  # The blocks of zeros that end a tar are missing.
            raise tarfile.ReadError(tr("it is cut short"))


def _tar_members(data: IO[bytes]) -> Members:
    """Yield the members as they are stored, since a compressed tar can be read in no other order.

    The few that only their siblings can show to be litter are put aside until the end.
    """
    siblings: dict[PurePosixPath, list[str]] = defaultdict(list)
    put_aside: list[tuple[PurePosixPath, Path]] = []
    with private_stage(cache_folder()) as stage:
        for path, _, open_member in _tar_entries(data):
            if any(map(is_hidden, path.parts)):
                continue
            member = open_member()
            siblings[path.parent].append(path.name)
            if not may_be_litter(path.name):
                yield path, member
            elif not is_litter(path.name, siblings[path.parent]):
                draft = stage / str(len(put_aside))
                with draft.open("wb") as file:
                    shutil.copyfileobj(member, file)
                put_aside.append((path, draft))
        for path, copy in put_aside:
            if not is_litter(path.name, siblings[path.parent]):
                with copy.open("rb") as member:
                    yield path, member


@contextmanager
def _damage_named(name: str, suffix: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = str(error) or tr("it is cut short")
        message = tr("{name} is damaged, or is not {suffix}: {cause}.", name=name, suffix=suffix, cause=cause)
        raise DamagedArchive(message) from None


@contextmanager
def members_of(name: str, data: IO[bytes], suffix: str, report: Report) -> Iterator[Members]:
    """Damage shows while a member is read, so they are read within this context."""
    members = _zip_members(name, data, report) if suffix == ".zip" else _tar_members(data)
    with _damage_named(name, suffix), closing(members):
        yield ((path, member) for path, member in members if not any(map(is_job_scratch, path.parts)))


def _entries_in(name: str, raw: IO[bytes], suffixes: Suffixes) -> Generator[ArchiveEntry, None, None]:
    """Yield all the files of an archive, litter too."""
    with decompressed(name, raw, suffixes.compression) as data, _damage_named(name, suffixes.contents):
        if suffixes.contents != ".zip":
            yield from _tar_entries(data)
            return
        with zipfile.ZipFile(data) as archive:
            for path, entry in _zip_entries(archive).items():
                yield ArchiveEntry(path, entry.file_size, partial(archive.open, entry))


def _card_in(entry: ArchiveEntry) -> bytes:
    """A card that cannot be read says nothing. Its fault is named when the members are read."""
    try:
        return entry.open().read(MAX_CARD)
    except (*_DAMAGE, RuntimeError, OSError):
        return b""


def archive_listing(name: str, raw: IO[bytes], suffixes: Suffixes, monitor: Monitor) -> FileListing | None:
    """To list a tar is to read it, so this gives None for a large one whose start shows it to be no dataset."""
    sizes, cards, listed = {}, {}, 0
    is_declared = has_split = has_other_data = False
    with closing(_entries_in(name, raw, suffixes)) as entries:
        for entry in entries:
            monitor.check()
            path = str(entry.path)
            if any(is_hidden(part) or is_job_scratch(part) for part in entry.path.parts):
                continue
            sizes[entry.path] = entry.size
            if entry.path.name == CARD and is_dataset_card(card := _card_in(entry)):
                cards[path] = card
            is_declared = is_declared or path in cards or entry.path.name == SAVED_SPLITS
            if suffixes.contents == ".tar" and not is_declared:
                has_split = has_split or is_named_for_split(path)
                has_other_data = has_other_data or is_data_of_no_split(path)
                listed += entry.size + tarfile.BLOCKSIZE
                if listed > SEARCHED and (has_other_data or not has_split):
                    return None
    paths = [*without_litter(sizes), *(path for path in sizes if path.name == SAVED_SPLITS)]
    return FileListing({str(path): sizes[path] for path in paths}, lambda path: cards.get(path, b""))


def is_unpacked_beside(packed: Path, sizes: Mapping[Path, int | None], monitor: Monitor) -> bool:
    """Tell whether a compressed file's contents lie beside it. `sizes` has the files that are read with it."""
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
    """List the members that have no copy, or give None if the archive was not unpacked.

    A copy has the same path and size.
    """
    own_folder = archive.with_name(archive.stem.removesuffix(".tar"))
    has_copy = {}
    with archive.open("rb") as raw, closing(_entries_in(str(archive), raw, suffixes_of(archive.name))) as entries:
        for path, size, _ in entries:
            monitor.check()
            has_copy[path] = size in (sizes.get(archive.parent / path), sizes.get(own_folder / path))
            is_first = len(has_copy) == 1
            if not without_litter([path]):
                del has_copy[path]
            elif is_first and not has_copy[path] and not own_folder.is_dir():
                return None  # To list a compressed tar is to unpack it.
    return [str(path) for path in without_litter(has_copy) if not has_copy[path]] if any(has_copy.values()) else None
