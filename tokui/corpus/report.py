"""The report that is kept while a corpus is read: what each source gave, what was skipped, and the warnings.

The reports of a corpus's shards add up to that of the whole.
"""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from tokui.core.i18n import headed, tr, tr_n
from tokui.core.text import size_text
from tokui.corpus.coverage import Coverage
from tokui.corpus.records import Refusal, Skip, place_from
from tokui.corpus.splits import SplitChoice

NAMED_SKIPS = 5


def documents_text(count: int) -> str:
    return tr_n("{count:,} document", "{count:,} documents", count)


def characters_text(count: int) -> str:
    return tr_n("{count:,} character", "{count:,} characters", count)


@dataclass
class Contribution:
    """What one CORPUS argument gave."""

    source: str
    documents: int = 0
    bytes: int = 0
    bytes_seen: int | None = None
    """This is the size before the source was thinned."""
    bytes_once: int | None = None
    """This is the size before the source was repeated."""
    coverage: Coverage = field(default_factory=Coverage)

    def stored(self) -> dict[str, Any]:
        figures = {name: value for name, value in vars(self).items() if name != "coverage"}
        return {**figures, "account": self.coverage.stored()}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "Contribution":
        figures = {name: value for name, value in stored.items() if name != "account"}
        return cls(**figures, coverage=Coverage.restored(stored["account"]))

    def describe(self, total: int) -> str:
        size = size_text(self.bytes)
        if self.bytes_once:
            once, times = size_text(self.bytes_once), self.bytes / self.bytes_once
            size = tr("{size}, which is {once} {times:,.2f} times", size=size, once=once, times=times)
        elif self.bytes_seen:
            size = tr("{taken} of {seen}", taken=size, seen=size_text(self.bytes_seen))
        figures = {"share": self.bytes / total, "documents": documents_text(self.documents), "size": size}
        return tr("{share:4.0%} {source}: {documents}, {size}", source=self.source, **figures)


class DropReason(NamedTuple):
    """Programs read its English in --rejected files, so a wording that is released never changes."""

    wording: str
    detail: int | str = ""

    @property
    def recorded(self) -> str:
        return self.wording.format(detail=self.detail)

    @property
    def shown(self) -> str:
        return tr(self.wording, detail=self.detail)


@dataclass
class Removal:
    """What one filter took."""

    documents: int = 0
    characters: int = 0
    examples: list[tuple[DropReason, str]] = field(default_factory=list)
    """Each has the reason, and the start of the text."""

    def describe(self) -> str:
        documents, characters = documents_text(self.documents), characters_text(self.characters)
        return tr("{documents}, {characters}", documents=documents, characters=characters)


class Topic(Enum):
    """A warning's topic decides whether it is worth giving again for another file."""

    SKIPPED_RECORD = auto()
    SKIPPED_FILE = auto()
    PARAGRAPHS = auto()
    HEADER = auto()
    OTHER = auto()


_MOST_WARNINGS = {
    Topic.SKIPPED_RECORD: NAMED_SKIPS,
    Topic.SKIPPED_FILE: NAMED_SKIPS,
    Topic.PARAGRAPHS: 1,
    Topic.HEADER: 2,
}

_PLAIN_FIELDS = ("encodings", "skipped", "skipped_files", "ignored", "first_ignored", "records", "lines", "goes_on")


class _Warning(NamedTuple):
    text: str | Skip | Refusal
    topic: Topic

    @classmethod
    def restored(cls, text: Any, topic: str) -> "_Warning":
        match text:
            case [name, place, reason]:
                text = Skip(name, place_from(place), reason)
            case [number, problem]:
                text = Refusal(number, problem)
        return cls(text, Topic[topic])


@dataclass
class Report:
    contributions: list[Contribution] = field(default_factory=list)
    removed: dict[str, Removal] = field(default_factory=dict)
    encodings: dict[str, None] = field(default_factory=dict)
    datasets: dict[str, SplitChoice] = field(default_factory=dict)
    """The key is the source."""
    coverage: Coverage = field(default_factory=Coverage)
    skipped: int = 0
    skipped_files: int = 0
    ignored: int = 0
    """git ignores so many of the skipped files."""
    first_ignored: str = ""
    records: int = 0
    """A job that numbers the records that it refuses counts here those that it has taken."""
    lines: int = field(default=0, compare=False)
    """Where a file is read in spans, this counts its lines so far."""
    goes_on: bool = field(default=False, compare=False)
    """The report is of a later span of a file, and numbers its lines from 1 until it is added to the one before."""
    _warnings: list[_Warning] = field(default_factory=list)
    _given: Counter[Topic] = field(default_factory=Counter)

    @property
    def file_warnings(self) -> list[str]:
        return [str(warning.text) for warning in self._warnings]

    @property
    def warnings(self) -> list[str]:
        """Prose that was left comes first, since it matters most."""
        left_prose = self.coverage.warning()
        return [left_prose, *self.file_warnings] if left_prose else self.file_warnings

    def all_warnings(self) -> list[str]:
        totals = []
        if self.skipped > NAMED_SKIPS:
            totals.append(
                tr_n("{count:,} record was skipped in all.", "{count:,} records were skipped in all.", self.skipped)
            )
        if self.ignored:
            ignored = tr_n(
                "Left out {count:,} file that git ignores, {name}. A path that you name is always read.",
                "Left out {count:,} files that git ignores, such as {name}. A path that you name is always read.",
                self.ignored,
                name=self.first_ignored,
            )
            totals.append(ignored)
        return [*self.warnings, *totals]

    def warn(self, text: str | Skip | Refusal, topic: Topic = Topic.OTHER) -> None:
        if self._given[topic] == _MOST_WARNINGS.get(topic):
            return
        self._given[topic] += 1
        self._warnings.append(_Warning(text, topic))

    def skip_record(self, warning: str | Skip | Refusal) -> None:
        self.skipped += 1
        self.warn(warning, Topic.SKIPPED_RECORD)

    def refuse_record(self, problem: str) -> None:
        self.skip_record(Refusal(self.records + self.skipped + 1, problem))

    def skip_file(self, problem: str) -> None:
        self.skipped_files += 1
        self.warn(tr("Skipped: {problem}", problem=problem), Topic.SKIPPED_FILE)

    def ignore_file(self, name: str) -> None:
        self.skipped_files += 1
        self.ignored += 1
        self.first_ignored = self.first_ignored or name

    def note_splits(self, choice: SplitChoice) -> None:
        earlier = self.datasets.get(choice.source)
        self.datasets[choice.source] = earlier.joined(choice) if earlier else choice

    def split_lines(self) -> list[str]:
        """Give a line for each dataset, which names its source if there may be several."""
        if len(self.contributions) == 1:
            return [choice.describe() for choice in self.datasets.values()]
        return [headed(source, choice.describe()) for source, choice in self.datasets.items()]

    def of_source(self, source: str) -> "Report":
        """Give a report of just one source's fields and splits."""
        contribution = next(contribution for contribution in self.contributions if contribution.source == source)
        datasets = {name: choice for name, choice in self.datasets.items() if name == source}
        return Report([contribution], datasets=datasets, coverage=contribution.coverage)

    def as_json(self) -> dict[str, Any]:
        """Say what was read and what was left, for `--json`."""
        datasets = [choice._asdict() for choice in self.datasets.values()]
        return {**self.coverage.as_json(), **({"datasets": datasets} if datasets else {})}

    def add(self, later: "Report") -> None:
        """Take in what parsing found in the input that follows, as if that had been parsed with this report."""
        lines_before = self.lines if later.goes_on else 0
        self.lines = lines_before + later.lines
        for text, topic in later._warnings:
            if isinstance(text, Skip):
                text = text.after(lines_before)
            elif isinstance(text, Refusal):
                text = text._replace(number=self.records + self.skipped + text.number)
            self.warn(text, topic)
        self.records += later.records
        self.encodings |= later.encodings
        for choice in later.datasets.values():
            self.note_splits(choice)
        self.coverage.add(later.coverage)
        self.skipped += later.skipped
        self.skipped_files += later.skipped_files
        self.ignored += later.ignored
        self.first_ignored = self.first_ignored or later.first_ignored

    def stored(self) -> dict[str, Any]:
        """Give the whole report in a form that JSON can hold, for a job's checkpoint."""
        return {
            "shares": [contribution.stored() for contribution in self.contributions],
            "removed": {name: vars(removal) for name, removal in self.removed.items()},
            "account": self.coverage.stored(),
            "datasets": list(self.datasets.values()),
            "warnings": [(text, topic.name) for text, topic in self._warnings],
            "plain": {name: getattr(self, name) for name in _PLAIN_FIELDS},
        }

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "Report":
        report = cls(coverage=Coverage.restored(stored["account"]), **stored["plain"])
        report.contributions = list(map(Contribution.restored, stored["shares"]))
        for name, removal in stored["removed"].items():
            examples = [(DropReason(*reason), text) for reason, text in removal["examples"]]
            report.removed[name] = Removal(**{**removal, "examples": examples})
        for choice in stored.get("datasets", ()):
            report.note_splits(SplitChoice(*choice))
        report._warnings = [_Warning.restored(*warning) for warning in stored["warnings"]]
        report._given = Counter(warning.topic for warning in report._warnings)
        return report
