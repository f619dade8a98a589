"""Clean a corpus in shares. Workers examine theirs, the caller decides in order, and workers read what stays.

Only findings and decisions pass through the caller. `options` are those that the shares were cut with.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from tokui.core.journal import Journal
from tokui.core.parallel import Workers, in_order
from tokui.corpus.cleaning.cleaner import batches, no_removals, numbered
from tokui.corpus.cleaning.deciding import Decider
from tokui.corpus.cleaning.examining import Drops, Examiner, examiner_for
from tokui.corpus.cleaning.findings_file import keeping_findings, kept_findings
from tokui.corpus.cleaning.removals import enter_for_share
from tokui.corpus.cleaning.verdicts import Verdict
from tokui.corpus.dividing import InputShare, read_share
from tokui.corpus.filters import Filters
from tokui.corpus.options import ReadOptions
from tokui.corpus.report import Report


class Sifted(NamedTuple):
    """A share, and which of its documents go."""

    share: InputShare
    first: int
    """The number of its first document in the corpus."""
    drops: Drops


def _examine_share(examiner: Examiner, options: ReadOptions, share: InputShare, folder: Path) -> None:
    documents = zip(repeat(share.source), read_share(share, options, Report()))
    with keeping_findings(folder) as keep:
        for _, groups in batches(numbered(documents), options.field):
            keep(examiner(groups))


def _findings_folder(examiner: Examiner, options: ReadOptions, journal: Journal, job: tuple[int, InputShare]) -> Path:
    name = f"findings-{job[0]}"
    journal.once(name, partial(_examine_share, examiner, options, job[1]))
    return journal.folder_of(name)


def sift(shares: list[InputShare], options: ReadOptions, journal: Journal, workers: Workers) -> Iterator[Sifted]:
    """One for each share, as soon as it is decided, so that the next step can go on beside this one."""
    decider = Decider(options.filters)
    examine = partial(_findings_folder, examiner_for(options.filters), options, journal)
    for share, folder in zip(shares, in_order(examine, enumerate(shares), workers), strict=True):
        before = decider.documents
        drops: Drops = {}
        for findings in kept_findings(folder):
            start = decider.documents - before
            drops |= {start + place: drop for place, drop in decider.drops(findings).items()}
        yield Sifted(share, before + 1, drops)


def accounted(verdicts: Iterable[Verdict], filters: Filters, report: Report) -> Iterator[Verdict]:
    """`report` is the share's own. Add its `removed` to the others with `add_share`."""
    report.removed = no_removals(filters)
    for verdict in verdicts:
        enter_for_share(report.removed, verdict)
        yield verdict


def _marked(sifted: Sifted, options: ReadOptions, report: Report) -> Iterator[Verdict]:
    share, first, drops = sifted
    for verdict in numbered(zip(repeat(share.source), read_share(share, options, report)), first):
        verdict.dropped_by, verdict.reason = drops.get(verdict.number - first, (None, None))
        yield verdict


def verdicts_of(sifted: Sifted, options: ReadOptions, report: Report) -> Iterator[Verdict]:
    """Read the share again, on a worker."""
    return accounted(_marked(sifted, options, report), options.filters, report)
