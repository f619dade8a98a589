"""The members of a .zip or a .tar, in one pass. Nothing is unpacked under a member's own name."""

import lzma
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from tokui.core.messages import tr
from tokui.core.paths import cache_folder
from tokui.corpus.parsing.lines import undecoded_at
from tokui.corpus.parsing.records import NoCorpus
from tokui.corpus.report import Report
from tokui.corpus.sources.litter import is_hidden, is_litter, may_be_litter, without_litter

Members = Generator[tuple[PurePosixPath, IO[bytes]], None, None]
"""Each is open until the next is asked for."""

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # Flags of a zip's member.
_NAME_ENCODINGS = ["utf-8", "gb18030", "big5hkscs", "cp949", "cp932", "cp1252"]
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, UnicodeError)


def _encoding_of_names(names: bytes) -> str:
    """An archive made on Windows has them in the code page of that machine."""
    if names.isascii():
        return "utf-8"
    import chardet

    found = chardet.detect(names, include_encodings=_NAME_ENCODINGS, compat_names=False)
    return found["encoding"] or "utf-8"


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
    """In order of name, like the files of a folder."""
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


def _stored_files(data: IO[bytes]) -> Members:
    """With `ignore_zeros` it reads to the very end: through tars that were joined, and up to a checksum."""
    with tarfile.open(fileobj=data, mode="r|", tarinfo=_CheckedHeader, ignore_zeros=True, encoding="utf-8") as archive:
        end_of_members = 0
        while entry := archive.next():
            end_of_members = archive.offset
            archive.members.clear()  # type: ignore[attr-defined]  # There may be millions.
            if entry.isfile() and (member := archive.extractfile(entry)):
                raw_name = entry.name.encode("utf-8", "surrogateescape")
                is_utf8 = undecoded_at(entry.name) is None
                name = entry.name if is_utf8 else raw_name.decode(_encoding_of_names(raw_name), "backslashreplace")
                yield PurePosixPath(name), member
        if archive.offset == end_of_members:  # The blocks of zeros that end a tar are missing.
            raise tarfile.ReadError(tr("it is cut short"))


def _tar_members(data: IO[bytes]) -> Members:
    """As they are stored, since a compressed tar cannot be read in any other order without starting again.

    The few that only their siblings can show to be litter are put aside until the end.
    """
    siblings: dict[PurePosixPath, list[str]] = defaultdict(list)
    put_aside: list[tuple[PurePosixPath, Path]] = []
    with tempfile.TemporaryDirectory(dir=cache_folder()) as aside:
        for path, member in _stored_files(data):
            if any(map(is_hidden, path.parts)):
                continue
            siblings[path.parent].append(path.name)
            if not may_be_litter(path.name):
                yield path, member
            elif not is_litter(path.name, siblings[path.parent]):
                copy = Path(aside, str(len(put_aside)))
                with copy.open("wb") as file:
                    shutil.copyfileobj(member, file)
                put_aside.append((path, copy))
        for path, copy in put_aside:
            if not is_litter(path.name, siblings[path.parent]):
                with copy.open("rb") as member:
                    yield path, member


@contextmanager
def members_of(name: str, data: IO[bytes], suffix: str, report: Report) -> Iterator[Members]:
    """Damage shows while a member is read, so they are read within this context."""
    members = _zip_members(name, data, report) if suffix == ".zip" else _tar_members(data)
    try:
        with closing(members):
            yield members
    except _DAMAGE as error:
        cause = str(error) or tr("it is cut short")
        message = tr("{name} is damaged, or is not {suffix}: {cause}.", name=name, suffix=suffix, cause=cause)
        raise NoCorpus(message) from None
