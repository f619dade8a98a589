"""Encode with any model of tokenizer.json, through `tokenizers`."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import tokenizers

from tokui.core.errors import without_panics
from tokui.tokenizer.definition import Definition, frame_of, spec_of
from tokui.tokenizer.encoders.bpe_table import BpeTable
from tokui.tokenizer.encoders.encoder import Encoder, as_list
from tokui.tokenizer.encoders.fastokens import Build, FastPath, from_tokenizers
from tokui.tokenizer.pipeline import Json, may_backtrack
from tokui.tokenizer.vocab import AddedToken, Span


def _spans(encoding: Any) -> list[Span]:
    return [(token, start, end) for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)]


def _with_specials_out_of_reach(text: str, specials: set[str]) -> Json:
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
    return spec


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
    def __init__(
        self, frame: tokenizers.Tokenizer, table: BpeTable | None, decoding: "HuggingFaceEncoder | None" = None
    ) -> None:
        frame.no_truncation()
        frame.no_padding()
        self.frame = frame
        """With a table, this has only a stub for a model until `whole` is called."""
        self._table, self._decoding = table, decoding
        self._is_whole, self._lock = table is None, threading.Lock()
        steps = (step for step in (frame.normalizer, frame.pre_tokenizer) if step is not None)
        self._may_backtrack = any(may_backtrack(step.__getstate__().decode()) for step in steps)
        self._fast = FastPath(len(table.vocab) if table else 0)
        self._meant: dict[Any, int] = {}

    @classmethod
    def from_spec(cls, spec: Json, data: bytes | None = None) -> "HuggingFaceEncoder":
        """`data` is the same tokenizer.json as its file has it, so that an error can name the line."""
        if table := BpeTable.in_spec(spec):
            with suppress(Exception):
                return cls(tokenizers.Tokenizer.from_str(json.dumps(table.with_stub(spec))), table)
        return cls(tokenizers.Tokenizer.from_str(data.decode() if data else json.dumps(spec)), None)

    @classmethod
    def of(cls, definition: Definition) -> "HuggingFaceEncoder":
        return cls.from_spec(spec_of(definition))

    def for_pipeline(self, definition: Definition) -> Encoder | None:
        if self._table is None:
            return None
        spec = {**frame_of(definition), "model": {"type": "BPE", **definition.model_settings}}
        return HuggingFaceEncoder(tokenizers.Tokenizer.from_str(json.dumps(self._table.with_stub(spec))), self._table)

    def whole(self) -> tokenizers.Tokenizer:
        with self._lock:
            if self._table and not self._is_whole:
                self.frame.model = self._table.model(self.frame.model)
                self._is_whole = True
        return self.frame

    def _is_reachable(self, text: str) -> bool:
        """Tell whether the model makes a token from its characters, as Unigram finds `</s>` in its own table."""
        if self._table and not self._table.may_make(text, self.frame.model):
            return False
        model = self.whole().model
        with suppress(Exception):  # A model without an unknown token may refuse the characters.
            return [piece.id for piece in model.tokenize(text)] == [model.token_to_id(text)]
        return False

    def ordinary(self, aliases: Sequence[AddedToken] = ()) -> Encoder:
        added = self.frame.get_added_tokens_decoder().values()
        specials = (token.content for token in added if token.special and len(token.content) > 1)
        if reachable := set(filter(self._is_reachable, specials)):
            other = HuggingFaceEncoder.from_spec(_with_specials_out_of_reach(self.whole().to_str(), reachable))
            twin, table = other.frame, other._table
        else:
            twin, table = _sharing_the_model(self.frame), self._table
        twin.encode_special_tokens = True
        decoding = self._decoding or self
        return _Aliased(twin, table, decoding, aliases) if aliases else HuggingFaceEncoder(twin, table, decoding)

    def _fast_build(self) -> Build | None:
        return from_tokenizers(self.frame, self._table, self._meant, self._is_reachable) if self._table else None

    def expect(self, characters: int) -> None:
        self._fast.expect(characters, self._fast_build)
        if self.is_building:  # A long job has some text that only the reference can take, and now there is time.
            self.whole()

    @property
    def is_building(self) -> bool:
        return self._fast.is_building

    def encode(self, text: str) -> list[int]:
        if self._fast.is_open:
            return as_list(self._fast.encode_many([text], self._by_reference)[0])
        return self._by_reference([text])[0]

    def encode_many(self, texts: list[str]) -> Sequence[Any]:
        self.expect(sum(map(len, texts)))
        return self._fast.encode_many(texts, self._by_reference)

    @without_panics()
    def _by_reference(self, texts: list[str]) -> list[list[int]]:
        # A batch goes on to its end after a panic, and each further text may take as long to fail.
        batches = [[text] for text in texts] if self._may_backtrack else [texts]
        encode = self.whole().encode_batch_fast
        return [encoding.ids for batch in batches for encoding in encode(batch, add_special_tokens=False)]

    @without_panics()
    def _encoding(self, text: str) -> Any:
        # Only the batch call lets go of the interpreter lock.
        return self.whole().encode_batch([text], add_special_tokens=False)[0]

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
        return (self._decoding or self).whole().decode(list(ids), skip_special_tokens=False)


class _Aliased(HuggingFaceEncoder):
    """`tokenizers` gives an added token the next free id, so an alias's is exchanged afterwards."""

    def __init__(
        self,
        frame: tokenizers.Tokenizer,
        table: BpeTable | None,
        decoding: HuggingFaceEncoder,
        aliases: Sequence[AddedToken],
    ) -> None:
        super().__init__(frame, table, decoding)
        compiled = self.whole()  # The next free id depends on the model's size.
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
