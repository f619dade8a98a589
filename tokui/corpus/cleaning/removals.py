"""The account of what each filter took."""

from collections.abc import Callable

from tokui.corpus.cleaning.reasons import Reason
from tokui.corpus.cleaning.slicing import stripped_slices
from tokui.corpus.cleaning.verdicts import Verdict
from tokui.corpus.report import Removal

EXAMPLES, EXAMPLE_CHARACTERS = 3, 80
CANDIDATES = 2 * EXAMPLES**2  # An example rules out at most `EXAMPLES` by its reason, and as many by its text.
Example = tuple[str, str]
Removals = dict[str, Removal]


def _is_example(examples: list[Example], reason: str, text: str) -> bool:
    return len(examples) < EXAMPLES and all(reason != other and text != excerpt for other, excerpt in examples)


def _is_candidate(candidates: list[Example], reason: str, text: str) -> bool:
    """Whether it may turn out to be an example, whichever ones the shares before have given."""
    same_reason = sum(reason == other for other, _ in candidates)
    same_text = sum(text == excerpt for _, excerpt in candidates)
    return (reason, text) not in candidates and max(same_reason, same_text) < EXAMPLES


def _enter(
    removed: Removals, verdict: Verdict, reason: Reason, most: int, is_kept: Callable[[list[Example], str, str], bool]
) -> None:
    if verdict.is_unread:
        return
    removal, lost = removed[verdict.filter], verdict.lost
    removal.characters += len(lost)
    if verdict.dropped_by:
        removal.documents += 1
    if len(removal.examples) < most:
        example = reason.shown, next(stripped_slices(lost))[:EXAMPLE_CHARACTERS]
        if is_kept(removal.examples, *example):
            removal.examples.append(example)


def enter(removed: Removals, verdict: Verdict) -> None:
    if verdict.reason:
        _enter(removed, verdict, verdict.reason, EXAMPLES, _is_example)


def enter_for_share(removed: Removals, verdict: Verdict) -> None:
    """A share keeps more examples than are shown, for `add_share` to choose from."""
    if verdict.reason:
        _enter(removed, verdict, verdict.reason, CANDIDATES, _is_candidate)


def add_share(removed: Removals, later: Removals) -> None:
    """The same as if its documents had been entered one by one."""
    for name, more in later.items():
        removal = removed.setdefault(name, Removal())
        removal.documents += more.documents
        removal.characters += more.characters
        for reason, text in more.examples:
            if _is_example(removal.examples, reason, text):
                removal.examples.append((reason, text))
