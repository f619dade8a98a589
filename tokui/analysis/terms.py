"""A term is text that the user wants as one token. This says what became of each in a run."""

from enum import Enum, auto
from typing import Any, NamedTuple

from tokui.core.i18n import listed, tr, tr_n
from tokui.core.text import token_label
from tokui.tokenizer.pipeline import WORD_END
from tokui.training.terms import Term
from tokui.training.trainer import Snapshot

NAMED = 8


class TermState(Enum):
    WHOLE = auto()
    CUT = auto()
    """The pre-tokenizer cuts it, or an added token does."""
    WAITING = auto()
    BLOCKED = auto()
    """The run has ended, and its rules left no way to build it."""


class TermUse(NamedTuple):
    text: str
    state: TermState
    token: int | None
    occurrences: int
    """It stands in the corpus as one token this many times."""
    words: tuple[bytes, ...]
    """The pre-tokenizer makes these words of it."""

    @property
    def label(self) -> str:
        """The label has a bar at each cut."""
        parts = self.words if len(self.words) > 1 else [self.text.encode()]
        return "|".join(token_label(part, limit=30) for part in parts)

    def as_json(self) -> dict[str, Any]:
        return {"term": self.text, "id": self.token, "cut": self.state is TermState.CUT, "count": self.occurrences}


def _occurrences(run: Snapshot, term: Term, token: int) -> int:
    """In running text a term may lack the space or the </w> that it has on its own."""
    bare = term.data[1:] if term.gained_a_space else term.data
    if run.tokenizer.pipeline.ends_words:
        bare = bare.removesuffix(WORD_END.encode())
    return sum(run.token_counts[form] for form in {token, run.vocabulary.find(bare)} if form is not None)


def term_use(run: Snapshot, term: Term) -> TermUse:
    words = tuple(b"".join(map(run.vocabulary.data, word)) for word in term.words)
    tokens = term.tokens(run.vocabulary)
    if len(tokens) == 1:
        return TermUse(term.text, TermState.WHOLE, tokens[0], _occurrences(run, term, tokens[0]), words)
    has_ended = run.stopped not in (None, "no_corpus")
    state = TermState.CUT if term.is_cut else TermState.BLOCKED if has_ended else TermState.WAITING
    return TermUse(term.text, state, None, 0, words)


def term_uses(run: Snapshot) -> tuple[TermUse, ...]:
    return tuple(term_use(run, term) for term in run.terms)


def first_few(texts: list[str]) -> str:
    first = listed(texts[:NAMED])
    return first if len(texts) <= NAMED else tr("{first} and {others} more", first=first, others=len(texts) - NAMED)


def term_notes(run: Snapshot) -> list[str]:
    """Write a sentence for each kind of term that is not one token."""
    notes, uses = [], term_uses(run)
    labels = {state: [use.label for use in uses if use.state is state] for state in TermState}
    if cut := labels[TermState.CUT]:
        note = tr_n(
            "The split cuts {count:,} term, so it cannot be one token: {terms}.",
            "The split cuts {count:,} terms, so they cannot be one token: {terms}.",
            len(cut),
            terms=first_few(cut),
        )
        notes.append(note)
    if blocked := labels[TermState.BLOCKED]:
        note = tr_n(
            "{count:,} term is not one token, since a part that it needs is banned or cannot be merged: {terms}.",
            "{count:,} terms are not one token, since parts that they need are banned or cannot be merged: {terms}.",
            len(blocked),
            terms=first_few(blocked),
        )
        notes.append(note)
    if waiting := labels[TermState.WAITING]:
        note = tr_n(
            "{count:,} term is not one token yet. Its merges come at the end of the run.",
            "{count:,} terms are not one token yet. Their merges come at the end of the run.",
            len(waiting),
        )
        notes.append(note)
    return notes
