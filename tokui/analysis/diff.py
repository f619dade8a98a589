"""Find what tells two tokenizers apart, in their files and in how they encode the same documents."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

from tokui.core.i18n import tr, tr_n
from tokui.core.progress import Monitor, Stage
from tokui.corpus.spool import END, Spool, SpoolShard
from tokui.tokenizer.definition import Model
from tokui.tokenizer.encoders.encoder import as_list
from tokui.tokenizer.pipeline import steps_of
from tokui.tokenizer.tokenizer import Tokenizer

ONLY_FOR_OFFSETS = ("trim_offsets",)

EXAMPLES, EXAMPLE_TOKENS = 3, 10
SHARD_BYTES = 1 << 19


class Identity(NamedTuple):
    """These make a token the same in another tokenizer, however that one spells it."""

    data: bytes
    is_added: bool
    is_fallback: bool
    continues_word: bool


def _identities(tokenizer: Tokenizer) -> dict[Identity, int]:
    vocabulary, prefix = tokenizer.vocabulary, tokenizer.vocabulary.listed.spelling.prefix
    found: dict[Identity, int] = {}
    for token in filter(vocabulary.__contains__, range(tokenizer.vocab_size)):
        kind = vocabulary.kind(token)
        continues = bool(prefix) and vocabulary.spelled(token).startswith(prefix)
        found.setdefault(
            Identity(vocabulary.data(token), kind in ("added", "special"), kind == "byte", continues), token
        )
    return found


def _described(part: Any) -> str | None:
    steps = [{key: value for key, value in step.items() if key not in ONLY_FOR_OFFSETS} for step in steps_of(part)]
    return json.dumps(steps, ensure_ascii=False, sort_keys=True) if steps else None


def _decoding(part: Any) -> Any:
    """A byte-level decoder ignores its options."""
    return {"type": "ByteLevel"} if part and part["type"] == "ByteLevel" else part


def _settings(tokenizer: Tokenizer) -> dict[str, str | None]:
    """List the settings by the names that tokenizer files use."""
    pipeline = tokenizer.pipeline
    found = {
        "model": Model.BPE.value if tokenizer.model is Model.RANKS else tokenizer.model.value,
        "normalizer": _described(pipeline.normalizer),
        "pre_tokenizer": pipeline.pattern or _described(pipeline.pre_tokenizer),
        "post_processor": _described(pipeline.post_processor),
        "decoder": _described(_decoding(pipeline.decoder)),
        "chat_template": tokenizer.chat_template,
        **{f"chat_template.{name}": template for name, template in tokenizer.named_templates.items()},
        **tokenizer.roles,
    }
    for key in ("ignore_merges", "byte_fallback", "continuing_subword_prefix", "end_of_word_suffix"):
        found[key] = json.dumps(value) if (value := tokenizer.model_settings.get(key)) else None
    return found


def _folder_settings(tokenizer: Tokenizer) -> dict[str, str | None]:
    """List the settings that only `transformers` reads."""
    config = {key: value for key, value in tokenizer.config.items() if key != "chat_template"}
    stated = {key: json.dumps(value, ensure_ascii=False) for key, value in (config | tokenizer.batching).items()}
    files = {name: text for name, text in tokenizer.companions.items() if not name.endswith(".jinja")}
    return {"tokenizer_class": (tokenizer.class_name or "").removesuffix("Fast"), **stated, **files}


def _flags(tokenizer: Tokenizer) -> dict[str, str]:
    return {
        token.content: " ".join(flag for flag in token._fields[2:] if getattr(token, flag)) for token in tokenizer.added
    }


def _shared_merges(tokenizer: Tokenizer, shared: set[bytes]) -> list[tuple[bytes, bytes]]:
    read, merges = tokenizer.vocabulary.listed.spelling.read, tokenizer.vocabulary.listed.spelled_merges()
    pairs = ((read(left), read(right)) for left, right in merges)
    return [(left, right) for left, right in pairs if shared.issuperset((left, right, left + right))]


class Differences(NamedTuple):
    only_a: list[int]
    only_b: list[int]
    same: dict[int, int]
    """This maps B's id to A's, for the tokens that both have."""
    settings: dict[str, tuple[str | None, str | None]]
    """Only the settings that differ are here. An added token whose flags differ is under its text."""
    merges_differ: bool
    """Only the tokens that both have count, and only if both list merges."""

    @property
    def moved(self) -> list[tuple[int, int]]:
        return sorted((old, new) for new, old in self.same.items() if old != new)


def differences_of(a: Tokenizer, b: Tokenizer) -> Differences:
    in_a, in_b = _identities(a), _identities(b)
    of_a, of_b, flags_a, flags_b = _settings(a), _settings(b), _flags(a), _flags(b)
    if a.class_name and b.class_name:
        of_a, of_b = _folder_settings(a) | of_a, _folder_settings(b) | of_b
    settings = {key: (of_a.get(key), of_b.get(key)) for key in of_a | of_b}
    settings |= {text: (flags, flags_b[text]) for text, flags in flags_a.items() if text in flags_b}
    shared = {identity.data for identity in in_a.keys() & in_b.keys() if not identity.is_added}
    both_list_merges = bool(a.vocabulary.listed.merges and b.vocabulary.listed.merges)
    return Differences(
        only_a=[token for identity, token in in_a.items() if identity not in in_b],
        only_b=[token for identity, token in in_b.items() if identity not in in_a],
        same={token: in_a[identity] for identity, token in in_b.items() if identity in in_a},
        settings={key: values for key, values in settings.items() if values[0] != values[1]},
        merges_differ=both_list_merges and _shared_merges(a, shared) != _shared_merges(b, shared),
    )


def parting_of(values: Sequence[str | None], width: int) -> list[str]:
    """Shorten a setting's two values to `width`, from just before they differ."""
    texts = [value or "" for value in values]
    parted = next((place for place, (one, other) in enumerate(zip_longest(*texts)) if one != other), 0)
    start = max(0, parted - width // 4)

    def shortened(text: str) -> str:
        before, after = "..." if start else "", "..." if len(text) > start + width else ""
        return before + text[start : start + width] + after

    return [shortened(text) if len(text) > width else text for text in texts]


@dataclass
class EncodingChanges:
    documents: int = 0
    changed: int = 0
    """This counts the documents whose ids differ."""
    recut: int = 0
    """This counts the documents whose tokens differ, whatever their ids."""
    characters: int = 0
    tokens_before: int = 0
    tokens_after: int = 0
    examples: list[str] = field(default_factory=list)
    """These are the first documents that were cut otherwise."""

    def add(self, other: "EncodingChanges") -> None:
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

    def describe(self) -> str:
        changed = tr_n(
            "{changed:,} of {count:,} document changes ids ({share:.1%})",
            "{changed:,} of {count:,} documents change ids ({share:.1%})",
            self.documents,
            changed=self.changed,
            share=self.changed_share,
        )
        if self.recut == self.changed:
            return changed
        return tr("{changed}; in {count:,} the tokens themselves differ", changed=changed, count=self.recut)


OldIds = Sequence[int] | Mapping[int, int] | None
"""This gives each id of the second tokenizer the first one's id that counts as the same. None means the id itself."""


def _changes_in_texts(before: Tokenizer, after: Tokenizer, texts: list[str], old_ids: OldIds = None) -> EncodingChanges:
    found = EncodingChanges(documents=len(texts), characters=sum(map(len, texts)))
    for text, old, new in zip(texts, before.encode_many(texts), after.encode_many(texts), strict=True):
        found.tokens_before += len(old)
        found.tokens_after += len(new)
        old, new = as_list(old), as_list(new)
        if old != new:
            found.changed += 1
        if old != (new if old_ids is None else [old_ids[token] for token in new]):
            found.add(EncodingChanges(recut=1, examples=[text]))
    return found


def first_difference(
    before: Tokenizer, after: Tokenizer, text: str, old_ids: Mapping[int, int]
) -> tuple[list[bytes], list[bytes]]:
    """Return a few tokens of each encoding, from just before they part."""
    old, new = before.encode(text), after.encode(text)
    parted = (place for place, (one, other) in enumerate(zip(old, new, strict=False)) if one != old_ids[other])
    first = max(0, next(parted, min(len(old), len(new))) - 2)
    shown = slice(first, first + EXAMPLE_TOKENS)
    return list(map(before.vocabulary.data, old[shown])), list(map(after.vocabulary.data, new[shown]))


def _changes_in_shard(before: Tokenizer, after: Tokenizer, old_ids: OldIds, shard: SpoolShard) -> EncodingChanges:
    texts = [document.decode() for document in shard.read().split(END)[:-1]]
    return _changes_in_texts(before, after, texts, old_ids)


def changes_in(
    spool: Spool,
    before: Tokenizer,
    after: Tokenizer,
    monitor: Monitor,
    old_ids: OldIds = None,
) -> EncodingChanges:
    total, work = EncodingChanges(), partial(_changes_in_shard, before, after, old_ids)
    for done, found in enumerate(map(work, spool.shards(SHARD_BYTES)), 1):
        monitor.report(Stage.MEASURING, min(done * SHARD_BYTES, spool.size), spool.size)
        total.add(found)
    return total
