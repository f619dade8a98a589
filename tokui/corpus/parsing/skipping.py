"""The records of a file that give no text."""

from typing import Any

from tokui.core.messages import tr
from tokui.corpus.parsing.records import Bad, NoCorpus
from tokui.corpus.places import Inside, Place, Skip, place_text
from tokui.corpus.report import NAMED_SKIPS, Report

HOPELESS = 10_000  # Records without any text, after which the rest is not worth reading.
NAMED_FIELDS = 20


class Skips:
    """Those before the first text count only if the file has any."""

    def __init__(self, name: str, field: str | None, report: Report) -> None:
        self._name, self._field, self._report = name, field, report
        self._early: list[tuple[Place, str]] = []
        self._early_count = 0
        self._fields: dict[str, None] = {}
        self.has_text = False

    def _count(self, place: Place, reason: str) -> None:
        self._report.skip_record(Skip(self._name, place, reason))

    def found_text(self) -> None:
        if not self.has_text:
            self.has_text = True
            for place, reason in self._early:
                self._count(place, reason)
            self._report.skipped += self._early_count - len(self._early)

    def skip(self, place: Place, record: Any) -> None:
        reason = record.reason if isinstance(record, Bad) else tr("no text in it")
        if self.has_text:
            self._count(place, reason)
            return
        self._early_count += 1
        if len(self._early) < NAMED_SKIPS:
            self._early.append((place, reason))
        if isinstance(record, dict) and len(self._fields) < NAMED_FIELDS:
            self._fields |= dict.fromkeys(map(str, list(record)[:NAMED_FIELDS]))
        is_wrapped = isinstance(place, Inside) and place.outer is not None  # Another list may follow.
        if self._early_count > HOPELESS and not is_wrapped:
            self.finish()

    def finish(self) -> None:
        if self._early and not self.has_text:
            raise NoCorpus(self._why_no_text())

    def _why_no_text(self) -> str:
        name, fields = self._name, ", ".join(self._fields)
        if not fields:
            place, reason = self._early[0]
            return tr(
                "{name} has no usable record ({name}, {place}: {reason}). If it is text, use --format text.",
                name=name,
                place=place_text(place),
                reason=reason,
            )
        if self._field:
            return tr(
                "{name} has no text in {field!r}. Its fields are {fields}: choose one with --field.",
                name=name,
                field=self._field,
                fields=fields,
            )
        return tr(
            "{name} has no field that is clearly the text. Its fields are {fields}: choose one with --field.",
            name=name,
            fields=fields,
        )
