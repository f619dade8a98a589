"""Encode with any model of tokenizer.json, through `tokenizers`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import tokenizers

from tokui.core.errors import without_panics
from tokui.tokenizer.definition import Definition, spec_of
from tokui.tokenizer.encoders.encoder import Encoder, as_list
from tokui.tokenizer.encoders.fastokens import FastPath, from_tokenizers
from tokui.tokenizer.pipeline import may_backtrack
from tokui.tokenizer.vocab import AddedToken, Span


def _spans(encoding: Any) -> list[Span]:
    return [(token, start, end) for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)]


def _reachable_specials(compiled: tokenizers.Tokenizer) -> set[str]:
    """Find the specials that the model makes from their characters, as Unigram finds `</s>` in its own table."""
    found = set()
    for token, added in compiled.get_added_tokens_decoder().items():
        if added.special and len(added.content) > 1 and compiled.model.id_to_token(token) == added.content:
            with suppress(Exception):  # A model without an unknown token may refuse the characters.
                if [piece.id for piece in compiled.model.tokenize(added.content)] == [token]:
                    found.add(added.content)
    return found


def _with_specials_out_of_reach(text: str, specials: set[str]) -> str:
    """Give each special a name that no text holds, and drop the merges that make it."""
    spec = json.loads(text)
    model, names = spec["model"], {special: "\U0010ffff" + special for special in specials}
    for token in spec["added_tokens"]:
        token["content"] = names.get(token["content"], token["content"])
    if isinstance(model["vocab"], list):
        model["vocab"] = [[names.get(piece, piece), score] for piece, score in model["vocab"]]
    else:
        model["vocab"] = {names.get(piece, piece): token for piece, token in model["vocab"].items()}
    if model.get("unk_token") in names:
        model["unk_token"] = names[model["unk_token"]]
    if "merges" in model:
        model["merges"] = [pair for pair in model["merges"] if specials.isdisjoint([*pair, "".join(pair)])]
    return json.dumps(spec)


def _sharing_the_model(compiled: tokenizers.Tokenizer) -> tokenizers.Tokenizer:
    """Copy all but the model, which is large. Added in their order, the tokens get the same ids again."""
    copy = tokenizers.Tokenizer(compiled.model)
    for name in ("normalizer", "pre_tokenizer", "post_processor"):
        if (step := getattr(compiled, name)) is not None:
            setattr(copy, name, step)
    added = compiled.get_added_tokens_decoder()
    copy.add_tokens([added[token] for token in sorted(added)])
    return copy


class HuggingFaceEncoder(Encoder):
    def __init__(self, compiled: tokenizers.Tokenizer, decoding: tokenizers.Tokenizer | None = None) -> None:
        compiled.no_truncation()
        compiled.no_padding()
        self._compiled, self._decoding = compiled, decoding or compiled
        steps = (step for step in (compiled.normalizer, compiled.pre_tokenizer) if step is not None)
        self._may_backtrack = any(may_backtrack(step.__getstate__().decode()) for step in steps)
        self._fast = FastPath(compiled.get_vocab_size(with_added_tokens=False))
        self._meant: dict[Any, int] = {}

    @classmethod
    def of(cls, definition: Definition) -> "HuggingFaceEncoder":
        return cls(tokenizers.Tokenizer.from_str(json.dumps(spec_of(definition))))

    def ordinary(self, aliases: Sequence[AddedToken] = ()) -> Encoder:
        if specials := _reachable_specials(self._compiled):
            twin = tokenizers.Tokenizer.from_str(_with_specials_out_of_reach(self._compiled.to_str(), specials))
        else:
            twin = _sharing_the_model(self._compiled)
        twin.encode_special_tokens = True
        return _Aliased(twin, self._decoding, aliases) if aliases else HuggingFaceEncoder(twin, self._decoding)

    def expect(self, characters: int) -> None:
        self._fast.expect(characters, lambda: from_tokenizers(self._compiled, self._meant))

    def encode(self, text: str) -> list[int]:
        return as_list(self._fast.encode_many([text], self._by_reference)[0])

    def encode_many(self, texts: list[str]) -> Sequence[Any]:
        self.expect(sum(map(len, texts)))
        return self._fast.encode_many(texts, self._by_reference)

    @without_panics()
    def _by_reference(self, texts: list[str]) -> list[list[int]]:
        # A batch goes on to its end after a panic, and each further text may take as long to fail.
        batches = [[text] for text in texts] if self._may_backtrack else [texts]
        encode = self._compiled.encode_batch_fast
        return [encoding.ids for batch in batches for encoding in encode(batch, add_special_tokens=False)]

    @without_panics()
    def _encoding(self, text: str) -> Any:
        # Only the batch call lets go of the interpreter lock.
        return self._compiled.encode_batch([text], add_special_tokens=False)[0]

    def spans(self, text: str) -> list[Span]:
        return _spans(self._encoding(text))

    def words(self, text: str) -> Iterator[list[Span]]:
        encoding = self._encoding(text)
        spans, first = _spans(encoding), 0
        for _, piece in groupby(encoding.word_ids):
            end = first + len(list(piece))
            yield spans[first:end]
            first = end

    @without_panics()
    def decode(self, ids: Sequence[int]) -> str:
        return self._decoding.decode(list(ids), skip_special_tokens=False)


class _Aliased(HuggingFaceEncoder):
    """`tokenizers` gives an added token the next free id, so an alias's is exchanged afterwards."""

    def __init__(self, compiled: tokenizers.Tokenizer, decoding: tokenizers.Tokenizer, aliases: Sequence[AddedToken]):
        super().__init__(compiled, decoding)
        flags = [{"lstrip": alias.lstrip, "rstrip": alias.rstrip, "normalized": False} for alias in aliases]
        compiled.add_tokens(
            [tokenizers.AddedToken(alias.content, **own) for alias, own in zip(aliases, flags, strict=True)]
        )
        self._meant = {compiled.token_to_id(alias.content): alias.id for alias in aliases}

    def _by_reference(self, texts: list[str]) -> list[list[int]]:
        return [list(map(self._meant.get, ids, ids)) for ids in super()._by_reference(texts)]

    def spans(self, text: str) -> list[Span]:
        return self._exchanged(super().spans(text))

    def words(self, text: str) -> Iterator[list[Span]]:
        return map(self._exchanged, super().words(text))

    def _exchanged(self, spans: list[Span]) -> list[Span]:
        return [(self._meant.get(token, token), start, end) for token, start, end in spans]
