"""How differently two tokenizers encode the same documents."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from tokui.core.parallel import THREADS, Workers, in_order_without_threads
from tokui.core.progress import Monitor, Stage
from tokui.corpus.spool import END, Spool, SpoolShare
from tokui.tokenizer.value import Tokenizer

EXAMPLES, EXAMPLE_TOKENS = 3, 10
SHARE_BYTES = 1 << 19


@dataclass
class Changes:
    documents: int = 0
    changed: int = 0
    """Documents whose ids differ."""
    recut: int = 0
    """Documents whose tokens differ, whatever their ids."""
    characters: int = 0
    tokens_before: int = 0
    tokens_after: int = 0
    examples: list[str] = field(default_factory=list)
    """The first documents that were cut otherwise."""

    def add(self, other: "Changes") -> None:
        self.documents += other.documents
        self.changed += other.changed
        self.recut += other.recut
        self.characters += other.characters
        self.tokens_before += other.tokens_before
        self.tokens_after += other.tokens_after
        self.examples = [*self.examples, *other.examples][:EXAMPLES]

    @property
    def changed_share(self) -> float:
        return self.changed / max(1, self.documents)

    @property
    def chars_per_token_before(self) -> float:
        return self.characters / max(1, self.tokens_before)

    @property
    def chars_per_token_after(self) -> float:
        return self.characters / max(1, self.tokens_after)


OldIds = Sequence[int] | Mapping[int, int] | None
"""For each id of the second tokenizer, the first one's id that counts as the same. By default, the id itself."""


def _as_list(ids: Iterable[int]) -> list[int]:
    return ids if isinstance(ids, list) else list(map(int, ids))


def _changes_in_texts(before: Tokenizer, after: Tokenizer, texts: list[str], old_ids: OldIds = None) -> Changes:
    found = Changes(documents=len(texts), characters=sum(map(len, texts)))
    for text, old, new in zip(texts, before.encode_many(texts), after.encode_many(texts), strict=True):
        found.tokens_before += len(old)
        found.tokens_after += len(new)
        old, new = _as_list(old), _as_list(new)
        if old != new:
            found.changed += 1
        if old != (new if old_ids is None else [old_ids[token] for token in new]):
            found.add(Changes(recut=1, examples=[text]))
    return found


def first_difference(
    before: Tokenizer, after: Tokenizer, text: str, old_ids: Mapping[int, int]
) -> tuple[list[bytes], list[bytes]]:
    """A few tokens of each, from just before they part."""
    old, new = before.encode(text), after.encode(text)
    parted = (place for place, (one, other) in enumerate(zip(old, new, strict=False)) if one != old_ids[other])
    first = max(0, next(parted, min(len(old), len(new))) - 2)
    shown = slice(first, first + EXAMPLE_TOKENS)
    return list(map(before.vocabulary.data, old[shown])), list(map(after.vocabulary.data, new[shown]))


def _changes_in_share(before: Tokenizer, after: Tokenizer, old_ids: OldIds, share: SpoolShare) -> Changes:
    texts = [document.decode() for document in share.read().split(END)[:-1]]
    return _changes_in_texts(before, after, texts, old_ids)


def changes_in(
    spool: Spool,
    before: Tokenizer,
    after: Tokenizer,
    monitor: Monitor,
    old_ids: OldIds = None,
    workers: Workers = THREADS,
) -> Changes:
    total, work = Changes(), partial(_changes_in_share, before, after, old_ids)
    for done, found in enumerate(in_order_without_threads(work, spool.shares(SHARE_BYTES), workers), 1):
        monitor.report(Stage.MEASURING, min(done * SHARE_BYTES, spool.size), spool.size)
        total.add(found)
    return total
