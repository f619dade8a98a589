"""A verdict says what became of a document, and why. The verdicts add up to a tally of what each filter removed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tokui.core.i18n import translatable
from tokui.corpus.documents import Document
from tokui.corpus.filter.candidate import Form
from tokui.corpus.filter.ngrams import stripped_slices
from tokui.corpus.report import DropReason, Removal

NAMED = "{detail}"  # A language, a term or a function is its own reason.
COPY = translatable("a copy of document {detail}")
NEAR_COPY = translatable("nearly document {detail}")

UNREADABLE = "unreadable"  # This stands in for a filter's name where a record was skipped.

_EXAMPLES, _EXAMPLE_CHARACTERS = 3, 80
_CANDIDATES = 2 * _EXAMPLES**2  # An example rules out at most `_EXAMPLES` by its reason, and as many by its text.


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
    """Documents are numbered through the whole corpus, from 1."""
    source: int
    document: Document
    dropped_by: str | None = None
    reason: DropReason | None = None
    """There is a reason if the document was dropped, or if anything was cut from it."""
    cut: Sequence[str] = ()
    form: Form = Form.TEXT

    @property
    def is_unread(self) -> bool:
        """The report counts it as skipped, and no filter has seen it."""
        return self.dropped_by == UNREADABLE

    @property
    def filter(self) -> str:
        """Return the name of the filter that took `lost`."""
        return self.dropped_by or "repeats"

    @property
    def lost(self) -> str:
        return self.document.text if self.dropped_by else "".join(self.cut)


Example = tuple[DropReason, str]
Removals = dict[str, Removal]


def _is_example(examples: list[Example], reason: DropReason, text: str) -> bool:
    return len(examples) < _EXAMPLES and all(reason != other and text != excerpt for other, excerpt in examples)


def _is_candidate(candidates: list[Example], reason: DropReason, text: str) -> bool:
    """Say whether this may turn out to be an example, whichever ones the earlier shards have given."""
    same_reason = sum(reason == other for other, _ in candidates)
    same_text = sum(text == excerpt for _, excerpt in candidates)
    return (reason, text) not in candidates and max(same_reason, same_text) < _EXAMPLES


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
        example = reason, next(stripped_slices(lost))[:_EXAMPLE_CHARACTERS]
        if is_kept(removal.examples, *example):
            removal.examples.append(example)


def enter(removed: Removals, verdict: Verdict) -> None:
    if verdict.reason:
        _enter(removed, verdict, verdict.reason, _EXAMPLES, _is_example)


def enter_for_shard(removed: Removals, verdict: Verdict) -> None:
    """A shard keeps more examples than are shown, for `add_shard` to choose from."""
    if verdict.reason:
        _enter(removed, verdict, verdict.reason, _CANDIDATES, _is_candidate)


def add_shard(removed: Removals, later: Removals) -> None:
    """Add a shard's removals, with the same result as if its documents had been entered one by one."""
    for name, more in later.items():
        removal = removed.setdefault(name, Removal())
        removal.documents += more.documents
        removal.characters += more.characters
        for reason, text in more.examples:
            if _is_example(removal.examples, reason, text):
                removal.examples.append((reason, text))
