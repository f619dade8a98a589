"""Report the rows that are broken or hardly trained, and where a template or a corpus uses their tokens."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tokui.analysis.check.chat import TrialChat
from tokui.analysis.check.finding import NAMED_TOKENS, Code, Finding, Severity, Subject
from tokui.core.i18n import sentences, tr, tr_n
from tokui.corpus.documents import Document
from tokui.tokenizer.tokenizer import Tokenizer

AROUND = 24  # In characters.
BATCH_CHARACTERS = 1 << 18


class Use(NamedTuple):
    """This says how often a corpus has a token, and where it first does."""

    times: int
    file: str
    line: int | None
    record: int | None
    """Lines and records count from 1, among those that were read."""
    text: str

    @property
    def place(self) -> str:
        if self.line is None:
            return tr("{file}, record {number:,}", file=self.file, number=self.record)
        return tr("{file}, line {number:,}", file=self.file, number=self.line)


class _Placed(NamedTuple):
    document: Document
    file: str
    before: int
    """So many lines or records of its file come before it."""


def _batches(documents: Iterable[tuple[str, Document]]) -> Iterator[list[_Placed]]:
    read: Counter[str] = Counter()
    batch, size = [], 0
    for source, document in documents:
        file = document.file or source
        batch.append(_Placed(document, file, read[file]))
        read[file] += document.text.count("\n") if document.record is None and document.text else 1
        if (size := size + len(document.text)) >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch


def _first_use(placed: _Placed, start: int, end: int) -> Use:
    text = placed.document.text
    around = text[max(0, start - AROUND) : end + AROUND]
    if placed.document.record is not None:
        return Use(0, placed.file, None, placed.before + 1, around)
    return Use(0, placed.file, placed.before + text.count("\n", 0, start) + 1, None, around)


def uses_of(tokens: frozenset[int], tokenizer: Tokenizer, documents: Iterable[tuple[str, Document]]) -> dict[int, Use]:
    """Each document comes after the name of its source. The commonest token comes first."""
    counts: Counter[int] = Counter()
    firsts: dict[int, Use] = {}
    for batch in _batches(documents):
        encoded = tokenizer.encode_many([placed.document.text for placed in batch]) if tokens else ()
        for placed, ids in zip(batch, encoded, strict=False):
            counts.update(map(int, filter(tokens.__contains__, ids)))
            if len(firsts) < len(counts):
                for token, start, end in tokenizer.spans(placed.document.text):
                    if token in counts and token not in firsts:
                        firsts[token] = _first_use(placed, start, end)
    return {token: firsts[token]._replace(times=times) for token, times in counts.most_common()}


def _broken(subject: Subject) -> Iterator[Finding]:
    for matrix in filter(None, subject.weights or ()):
        is_whole = np.concatenate([np.isfinite(block).all(axis=1) for block in matrix.blocks()])
        if tokens := np.flatnonzero(~is_whole).tolist():
            yield Finding(
                Code.ROWS_BROKEN,
                Severity.ERROR,
                tr("{tensor} has rows that hold NaN or infinity, which spreads to the loss.", tensor=matrix.name),
                subject.first_named(tokens),
                tr("Go back to weights from before the run that overflowed."),
                tuple(tokens),
            )


def _in_template(subject: Subject, tokens: list[int]) -> Finding:
    return Finding(
        Code.UNDER_TRAINED_IN_TEMPLATE,
        Severity.WARNING,
        tr("The chat template writes tokens that the model has hardly been trained on, and cannot tell apart."),
        subject.first_named(tokens),
        tr("Train the embeddings and the output layer too. With LoRA, name them in modules_to_save."),
        tuple(tokens),
    )


def _in_corpus(subject: Subject, uses: dict[int, Use]) -> Finding:
    places = [
        tr_n(
            "{token} occurs {count:,} time, in {place}.",
            "{token} occurs {count:,} times, first in {place}.",
            use.times,
            token=subject.named(token),
            place=use.place,
        )
        for token, use in list(uses.items())[:NAMED_TOKENS]
    ]
    message = tr_n(
        "The corpus uses {count:,} token that the model has hardly been trained on.",
        "The corpus uses {count:,} tokens that the model has hardly been trained on.",
        len(uses),
    )
    cure = tr("Take that text out, or train the embeddings and the output layer too.")
    return Finding(Code.UNDER_TRAINED_IN_CORPUS, Severity.WARNING, message, sentences(*places), cure, tuple(uses))


def row_findings(subject: Subject, chat: TrialChat | None, uses: dict[int, Use] | None) -> Iterator[Finding]:
    """Without a corpus, `uses` is None."""
    yield from _broken(subject)
    if (scores := subject.scores) is None:
        return
    written = [token for token in dict.fromkeys(chat.ids if chat else ()) if token in scores.untrained]
    if written:
        yield _in_template(subject, written)
    if uses:
        yield _in_corpus(subject, uses)
    if set(scores.under_trained) - set(written):
        yield Finding(
            Code.UNDER_TRAINED,
            Severity.NOTE,
            tr_n(
                "{count:,} token is under-trained, so the model may misread it.",
                "{count:,} tokens are under-trained, so the model may misread them.",
                len(scores.under_trained),
            ),
            sentences(
                tr("The lowest scores are those of {tokens}.", tokens=subject.first_named(scores.under_trained)),
                tr(
                    "Each is below {threshold:.3g}, where a usual token has {usual:.3g}.",
                    threshold=scores.threshold,
                    usual=scores.reference.usual,
                ),
            ),
            tr("They matter only in text that has them. `tokui check MODEL CORPUS` tells whether yours does.")
            if uses is None or uses
            else tr("None is needed, since the corpus has none of them."),
            scores.under_trained,
        )
