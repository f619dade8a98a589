"""Check a model's tokenizer, chat template and rows together. `check` takes a name, and gives plain findings."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tokui.analysis.check.chat import chat_findings, trial_chat
from tokui.analysis.check.finding import Finding, Severity, Subject
from tokui.analysis.check.ids import id_findings
from tokui.analysis.check.rows import Use, row_findings, uses_of
from tokui.analysis.check.text import text_findings
from tokui.analysis.under_trained import RowScores, row_scores
from tokui.core.errors import TokuiError
from tokui.core.i18n import clauses, sentences, tr, tr_n
from tokui.core.progress import SILENT, Monitor
from tokui.core.text import token_text
from tokui.corpus.documents import Document
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.stream import read_corpus
from tokui.formats.auto_tokenizer import CHECKED_CHARACTERS
from tokui.formats.load import open_tokenizer
from tokui.formats.weights.model import generation_config
from tokui.formats.weights.rows import token_rows
from tokui.tokenizer.tokenizer import Tokenizer


class UnderTrained(NamedTuple):
    id: int
    token: str
    score: float
    use: Use | None = None
    """Only a token that the corpus has has this."""

    def as_json(self) -> dict[str, Any]:
        entry = {"id": self.id, "token": self.token, "score": self.score}
        return entry | {"use": self.use._asdict()} if self.use else entry


@dataclass(frozen=True)
class Checkup:
    name: str
    findings: tuple[Finding, ...]
    """Errors come first, then warnings, then notes."""
    under_trained: tuple[UnderTrained, ...]
    """The lowest score comes first. A token that is meant to be unused is here only if the corpus has it."""
    scores: RowScores | None
    weights: str
    """These sentences say how the rows were judged, or why they were not."""
    warnings: tuple[str, ...] = ()
    """These are on the reading of the tokenizer and of the corpus."""
    report: Report = field(default_factory=Report)

    @property
    def has_errors(self) -> bool:
        return any(finding.severity is Severity.ERROR for finding in self.findings)

    @property
    def tally(self) -> str:
        counts = Counter(finding.severity for finding in self.findings)
        if not counts:
            return tr("no findings")
        return clauses(
            tr_n("{count:,} error", "{count:,} errors", counts[Severity.ERROR]),
            tr_n("{count:,} warning", "{count:,} warnings", counts[Severity.WARNING]),
            tr_n("{count:,} note", "{count:,} notes", counts[Severity.NOTE]),
        )

    def as_json(self) -> dict[str, Any]:
        reference = None
        if scores := self.scores:
            kind, measure, ids, _, usual = scores.reference
            reference = {"kind": kind, "ids": ids, "measure": measure, "threshold": scores.threshold, "usual": usual}
        return {
            "tokenizer": self.name,
            "findings": [finding.as_json() for finding in self.findings],
            "under_trained": [token.as_json() for token in self.under_trained],
            "reference": reference,
            "weights": self.weights,
        }


def _subject_of(tokenizer: Tokenizer, monitor: Monitor) -> tuple[Subject, str]:
    """Weights that cannot be read leave all the other checks standing."""
    generation = generation_config(tokenizer)
    try:
        weights = token_rows(tokenizer, monitor)
    except TokuiError as error:
        return Subject(tokenizer, generation), sentences(tr("The weights were not checked."), str(error))
    if weights is None:
        return Subject(tokenizer, generation), tr("There are no weights in safetensors, so no rows were checked.")
    if scores := row_scores(tokenizer, weights, monitor):
        return Subject(tokenizer, generation, weights, scores), sentences(*scores.reference.describe())
    remark = tr("There is no reference: no rows are known to be unused, so under-trained tokens cannot be found.")
    return Subject(tokenizer, generation, weights), remark


def _uses_in(corpus: Selection, subject: Subject, report: Report, monitor: Monitor) -> tuple[dict[int, Use], list[str]]:
    """Give the uses of untrained tokens, and the first texts."""
    texts: list[str] = []

    def documents() -> Iterator[tuple[str, Document]]:
        room = CHECKED_CHARACTERS
        for source, document in read_corpus(corpus, report, monitor):
            if room > 0:
                texts.append(document.text[:room])
                room -= len(document.text) + 1
            yield report.contributions[source].source, document

    untrained = subject.scores.untrained if subject.scores else frozenset()
    return uses_of(untrained, subject.tokenizer, documents()), texts


def _under_trained(subject: Subject, uses: dict[int, Use]) -> tuple[UnderTrained, ...]:
    if (scores := subject.scores) is None:
        return ()
    marked = subject.tokenizer.vocabulary.marked
    found = (
        UnderTrained(token, token_text(marked(token)), float(scores.scores[token]), uses.get(token))
        for token in {*scores.under_trained, *uses}
    )
    return tuple(sorted(found, key=lambda token: (token.score, token.id)))


def check_tokenizer(tokenizer: Tokenizer, corpus: Selection | None = None, monitor: Monitor = SILENT) -> Checkup:
    subject, weights = _subject_of(tokenizer, monitor)
    report = Report()
    uses, texts = _uses_in(corpus, subject, report, monitor) if corpus else (None, [])
    chat, findings = trial_chat(subject)
    findings += chat_findings(subject, chat) if chat else ()
    findings += [*id_findings(subject, chat), *text_findings(subject, chat, texts), *row_findings(subject, chat, uses)]
    findings.sort(key=lambda finding: list(Severity).index(finding.severity))
    warnings = (*tokenizer.warnings, *report.all_warnings())
    return Checkup(
        tokenizer.name, tuple(findings), _under_trained(subject, uses or {}), subject.scores, weights, warnings, report
    )


def check(name: str, corpus: Selection | None = None, monitor: Monitor = SILENT) -> Checkup:
    """Check whatever `-t` opens by this name."""
    return check_tokenizer(open_tokenizer(name), corpus, monitor)
