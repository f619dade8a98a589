"""What became of a document and why, and the totals of what each filter took."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tokui.core.i18n import translatable
from tokui.corpus.documents import Document
from tokui.corpus.filter.candidate import Form
from tokui.corpus.filter.ngrams import stripped_slices
from tokui.corpus.report import DropReason, Removal

NAMED = "{detail}"  # A language, a term or a function, which is its own reason.
COPY = translatable("a copy of document {detail}")
NEAR_COPY = translatable("nearly document {detail}")

UNREADABLE = "unreadable"  # In place of a filter, for a record that was skipped.

EXAMPLES, EXAMPLE_CHARACTERS = 3, 80
CANDIDATES = 2 * EXAMPLES**2  # An example rules out at most `EXAMPLES` by its reason, and as many by its text.


ALL_REPEATED = DropReason(translatable("nothing but repeated passages"))
CUT_OUT = DropReason(translatable("cut out"))
TOO_SHORT = DropReason(translatable("too short"))
MOJIBAKE = DropReason(translatable("mojibake"))
SYMBOLS = DropReason(translatable("mostly symbols"))
REPETITIVE = DropReason(translatable("one phrase over and over"))
RANDOM = DropReason(translatable("random characters"))
NO_TEXT = DropReason(translatable("no text in it"))
UNPARSED = DropReason(translatable("cannot be parsed"))


@dataclass(slots=True)
class Verdict:
    number: int
    """Its place in the corpus, from 1."""
    source: int
    document: Document
    dropped_by: str | None = None
    reason: DropReason | None = None
    """Set if it was dropped, or if anything was cut from it."""
    cut: Sequence[str] = ()
    form: Form = Form.TEXT

    @property
    def is_unread(self) -> bool:
        """The report counts it as skipped, and no filter has seen it."""
        return self.dropped_by == UNREADABLE

    @property
    def filter(self) -> str:
        """The one that took `lost`."""
        return self.dropped_by or "repeats"

    @property
    def lost(self) -> str:
        return self.document.text if self.dropped_by else "".join(self.cut)


Example = tuple[DropReason, str]
Removals = dict[str, Removal]


def _is_example(examples: list[Example], reason: DropReason, text: str) -> bool:
    return len(examples) < EXAMPLES and all(reason != other and text != excerpt for other, excerpt in examples)


def _is_candidate(candidates: list[Example], reason: DropReason, text: str) -> bool:
    """Whether it may turn out to be an example, whichever ones the shards before have given."""
    same_reason = sum(reason == other for other, _ in candidates)
    same_text = sum(text == excerpt for _, excerpt in candidates)
    return (reason, text) not in candidates and max(same_reason, same_text) < EXAMPLES


def _enter(
    removed: Removals,
    verdict: Verdict,
    reason: DropReason,
    most: int,
    is_kept: Callable[[list[Example], DropReason, str], bool],
) -> None:
    if verdict.is_unread:
        return
    removal, lost = removed[verdict.filter], verdict.lost
    removal.characters += len(lost)
    if verdict.dropped_by:
        removal.documents += 1
    if len(removal.examples) < most:
        example = reason, next(stripped_slices(lost))[:EXAMPLE_CHARACTERS]
        if is_kept(removal.examples, *example):
            removal.examples.append(example)


def enter(removed: Removals, verdict: Verdict) -> None:
    if verdict.reason:
        _enter(removed, verdict, verdict.reason, EXAMPLES, _is_example)


def enter_for_shard(removed: Removals, verdict: Verdict) -> None:
    """A shard keeps more examples than are shown, for `add_shard` to choose from."""
    if verdict.reason:
        _enter(removed, verdict, verdict.reason, CANDIDATES, _is_candidate)


def add_shard(removed: Removals, later: Removals) -> None:
    """The same as if its documents had been entered one by one."""
    for name, more in later.items():
        removal = removed.setdefault(name, Removal())
        removal.documents += more.documents
        removal.characters += more.characters
        for reason, text in more.examples:
            if _is_example(removal.examples, reason, text):
                removal.examples.append((reason, text))
