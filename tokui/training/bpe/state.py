"""Save and read what a run of BPE or WordPiece holds beyond what every run does: its merges and its picks."""

from itertools import chain
from typing import Any, NamedTuple, Self

from tokui.core.i18n import tr
from tokui.core.text import token_data
from tokui.tokenizer.recipe import MAX_VOCAB_SIZE
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Pair, Vocabulary
from tokui.training.merges import Merge, Pick, TermMerge
from tokui.training.saved_run import exact_text, typed, whole

MAX_TOKEN_BYTES = 1 << 32  # Thirty merges that each double a token would otherwise fill the memory.


def _merge_json(merge: Merge) -> dict[str, Any]:
    entry: dict[str, Any] = {"pair": merge[:2], "count": merge.count, "saved": merge.saved}
    if merge.picked:
        entry["picked"] = True
    if merge.one_word:
        entry["one_piece"] = True
    if merge.rival:
        entry["rival"] = merge.rival
    if merge.more_rivals:
        entry["more_rivals"] = True
    if merge.language is not None:
        entry["language"] = merge.language
    if isinstance(merge, TermMerge):
        entry["term"] = True
    return entry


def _pair(entry: Any, known: int) -> Pair:
    left, right = entry
    return whole(left, known), whole(right, known)


def _parse_merges(entries: list[Any], first: Vocabulary, languages: int) -> tuple[Merge, ...]:
    sizes = [len(first.data(token)) for token in range(first.size)]
    merges: list[Merge] = []
    whole(first.size + len(entries), MAX_VOCAB_SIZE + 1)
    for entry in entries:
        left, right = _pair(entry["pair"], len(sizes))
        rival = _pair(entry["rival"], len(sizes)) if entry.get("rival") else None
        picked, one_word = bool(entry.get("picked")), bool(entry.get("one_piece"))
        kind, least = (TermMerge, 0) if entry.get("term") else (Merge, 1)
        count, saved = whole(entry["count"], least=least), whole(entry["saved"], least=least)
        language = whole(entry["language"], languages) if "language" in entry else None
        merges.append(
            kind(left, right, count, saved, picked, one_word, rival, bool(entry.get("more_rivals")), language)
        )
        sizes.append(whole(sizes[left] + sizes[right], MAX_TOKEN_BYTES))
    whole(sum(sizes), MAX_TOKEN_BYTES)
    pairs = {merge[:2] for merge in merges}
    if len(pairs) < len(merges):
        raise ValueError(tr("a merge is listed twice"))
    if any(first.kind(token) != "text" for token in set(chain.from_iterable(pairs))):
        raise ValueError(tr("a merge joins a special or a byte token"))
    if first.listed.spelling.prefix and not all(
        first.size <= right or first.listed.continues(right) for _, right in pairs
    ):
        raise ValueError(tr("a merge ends in a token that begins a word"))
    return tuple(merges)


class BpeState(NamedTuple):
    history: tuple[Merge, ...]
    waiting: tuple[Pick, ...]
    plain_merges: int | None = None
    """In a fair run, so many merges go by the total count."""

    @classmethod
    def from_json(cls, contents: dict[str, Any], start: Tokenizer) -> Self:
        history = _parse_merges(typed(contents["merges"], list), start.vocabulary, len(contents["corpus"]["sources"]))
        whole(sum(contents["base_counts"]) - sum(merge.saved for merge in history))
        picks = contents["waiting_picks"]
        waiting = tuple(Pick(whole(step), token_data(a), token_data(b)) for step, a, b in picks)
        return cls(history, waiting, whole(contents["fair_after"]) if contents["recipe"].get("fair") else None)

    @property
    def known_steps(self) -> int:
        return len(self.history)

    @property
    def is_costly(self) -> bool:
        return bool(self.history)

    def as_json(self) -> dict[str, Any]:
        return {
            "waiting_picks": [[pick.step, exact_text(pick.left), exact_text(pick.right)] for pick in self.waiting],
            "merges": [_merge_json(merge) for merge in self.history],
            **({} if self.plain_merges is None else {"fair_after": self.plain_merges}),
        }
