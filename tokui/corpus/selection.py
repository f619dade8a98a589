"""A selection says what to read, and how. It is all that the layers above know of a corpus's files."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from glob import escape, iglob
from pathlib import Path, PurePath

from tokui.core.disk import is_same_file
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import locate
from tokui.core.redaction import is_private_path
from tokui.corpus.options import Filters, ReadOptions
from tokui.corpus.splits import HELD_OUT
from tokui.corpus.urls import fixed_part, local_part, shown

STANDARD_INPUT = "-"
MOST_SET_ASIDE = 0.5


def is_percentage(text: str) -> bool:
    return re.fullmatch(r"-?\d*\.?\d+ ?[%％]", text.strip()) is not None


def percentage_text(share: float) -> str:
    return f"{share * 100:.10g}%"


def _are_same(one: str, other: str) -> bool:
    (outer, path), (other_outer, other_path) = local_part(one), local_part(other)
    if path is None or other_path is None:
        return one == other
    return outer == other_outer and is_same_file(locate(path), locate(other_path))


@dataclass(frozen=True)
class Selection:
    sources: tuple[str, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    directory: str = field(default_factory=os.getcwd)
    """The sources were named from this folder. A resumed run may be far from there."""
    set_aside: float | None = None
    """This share of each source is held out, and not trained on."""

    def __post_init__(self) -> None:
        if self.set_aside is not None and not 0 < self.set_aside <= MOST_SET_ASIDE:
            raise TokuiError(tr("--holdout can set aside more than 0%, and at most {most:.0%}.", most=MOST_SET_ASIDE))

    def __bool__(self) -> bool:
        return bool(self.sources)

    @property
    def name(self) -> str:
        source = shown(self.sources[0])
        first = tr("standard input") if source == STANDARD_INPUT else PurePath(source).name or source
        if len(self.sources) == 1:
            return first
        return tr("{first} and {others} more", first=first, others=len(self.sources) - 1)

    @property
    def names(self) -> list[str]:
        """Name each source as it was given, but for its credentials. URLs that differ only in those get a number."""
        names: dict[str, str] = {}
        for number, source in enumerate(self.sources, 1):
            name = shown(source)
            names.setdefault(source, f"{name} ({number})" if name != source and name in names.values() else name)
        return [names[source] for source in self.sources]

    @property
    def full_name(self) -> str:
        return ", ".join(self.names)

    @property
    def private_paths(self) -> list[str]:
        """List how the names of each source's files may begin, with "" where that says nothing of this machine."""
        paths = (fixed_part(local_part(source)[1] or "") for source in self.from_here().sources)
        spellings = (spelling for path in paths for spelling in (path, str(locate(path))))
        return [spelling if is_private_path(spelling) else "" for spelling in spellings]

    @property
    def is_piped(self) -> bool:
        """A selection with standard input cannot be read a second time."""
        return STANDARD_INPUT in self.sources

    def with_options(self, options: ReadOptions) -> "Selection":
        return replace(self, options=options)

    def without_filters(self) -> "Selection":
        return self.with_options(replace(self.options, filters=Filters()))

    def each_whole(self, sources: Iterable[str]) -> list["Selection"]:
        """Select other texts, to be read in the same way but neither thinned nor filtered.

        A dataset gives a held-out split.
        """
        whole = replace(
            self.options,
            sample=None,
            mix=None,
            temperature=None,
            upsample=False,
            dataset_split=HELD_OUT,
            filters=Filters(),
        )
        return [Selection((source,), whole) for source in dict.fromkeys(sources) if not is_percentage(source)]

    def holding_out(self, holdout: Iterable[str]) -> "Selection":
        """Set aside the percentage that is among the arguments of `--holdout`, if one is."""
        shares = {float(text.strip()[:-1]) / 100 for text in holdout if is_percentage(text)}
        if len(shares) > 1:
            raise TokuiError(tr("--holdout takes one percentage, which holds for every corpus."))
        return replace(self, set_aside=shares.pop()) if shares else self

    def includes(self, source: str) -> bool:
        """Tell whether one of the sources is that file or folder, by whatever path."""
        own = (name for name in self.from_here().sources if name != STANDARD_INPUT)
        return any(_are_same(source, name) for name in own)

    def path_from_here(self, name: str) -> str:
        outer, path = local_part(name)
        if path is None or Path(self.directory) == Path.cwd():
            return name
        there = Path(self.directory, path)
        if there.exists():
            return outer + str(there)
        pattern = str(Path(escape(self.directory), path))
        return outer + pattern if any(iglob(pattern, recursive=True)) else name

    def from_here(self) -> "Selection":
        """Give the same selection, with its files as they must be named from the current directory."""
        if Path(self.directory) == Path.cwd():
            return self
        filters = self.options.filters
        if filters.blocklist:
            filters = replace(filters, blocklist=self.path_from_here(filters.blocklist))
        sources, options = tuple(map(self.path_from_here, self.sources)), replace(self.options, filters=filters)
        return Selection(sources, options, set_aside=self.set_aside)
