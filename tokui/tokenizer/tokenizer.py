"""`Tokenizer` is one value for any tokenizer. A recipe or a file makes one, and a trainer grows it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, Self

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.tokenizer.definition import Definition, model_spec_of
from tokui.tokenizer.encoders import encoder_for
from tokui.tokenizer.encoders.encoder import Encoder
from tokui.tokenizer.encoders.stepwise import StepEncoder
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.vocab import AddedToken, Span, Token, Vocabulary

if TYPE_CHECKING:
    from tokui.tokenizer.byte_table import ByteTable

MASKED = -100
"""Among labels, this stands where the model is to learn nothing."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tokenizer(Definition):
    """This definition can encode. Text must be well formed, and no special token is put around it."""

    start: "Tokenizer | None" = None
    """Training began from this tokenizer."""
    base: "Tokenizer | None" = None
    """It extends this published tokenizer."""
    like: "Tokenizer | None" = None
    """It took all but its vocabulary from this tokenizer, which is kept without that vocabulary."""
    chosen_roles: tuple[str, ...] = ()
    """Its recipe named the tokens of these roles, so every file must agree on them, even if the base's did not."""
    specials_are_text: bool = False

    def __getstate__(self) -> dict[str, Any]:
        """Only the data is pickled. The other side builds its own encoder."""
        return {declared.name: getattr(self, declared.name) for declared in fields(self)}

    def digest(self) -> str:
        """Tokenizers that differ have different digests."""
        import hashlib
        import pickle

        return hashlib.sha256(pickle.dumps(self)).hexdigest()

    @cached_property
    def _encoder(self) -> Encoder:
        encoder = StepEncoder(self, self.start, self.start._encoder) if self.start else encoder_for(self)
        return encoder.ordinary() if self.specials_are_text else encoder

    def using(self, encoder: Encoder) -> Self:
        """Take an encoder that a reader has built already, in checking its file."""
        self.__dict__["_encoder"] = encoder
        return self

    def encoding_as(self, other: "Tokenizer") -> Self:
        """Share the encoder of a tokenizer that gives the same ids, which spares building it twice."""
        return self.using(other._encoder)

    @cached_property
    def bare_model(self) -> Any:
        """This `tokenizers.Tokenizer` has no pipeline and no added tokens, so it takes one spelled word."""
        import tokenizers

        return tokenizers.Tokenizer.from_str(json.dumps({"model": model_spec_of(self)}))

    @cached_property
    def byte_table(self) -> "ByteTable":
        from tokui.tokenizer.byte_table import ByteTable

        return ByteTable(self.vocabulary)

    @cached_property
    def lacks_split(self) -> bool:
        """Its base does not part letters, signs and digits, or its `like` not even at spaces, as in Llama 2."""
        if self.base is None and (self.like is None or self.pipeline.pattern is not None):
            return False
        text = "ab,1" if self.base else "ab c"
        return len(self.pipeline.splitting()(self.pipeline.normalizing()(text))) == 1

    @property
    def alphabet(self) -> str:
        """Its run gave these characters an id before any merge."""
        listed = self.vocabulary.listed
        if self.base is None:
            return listed.alphabet
        new = range(self.base.vocab_size, listed.size)
        return "".join(listed.spelled(token) for token in new if listed.kind(token) == "text")

    def is_new(self, token: int) -> bool:
        """Tell whether an extension has added it to its base."""
        return self.base is not None and token >= self.base.vocab_size

    def grown(self, vocabulary: Vocabulary) -> Self:
        """Give the same tokenizer at another step of its training."""
        return replace(self, vocabulary=vocabulary, start=self.start or self, files=(), tiktoken_name=None)

    def ordinary(self, aliases: Sequence[AddedToken] = ()) -> Self:
        """Give the same tokenizer, but special-token text is text.

        In this process each of the `aliases` gives its id.
        """
        return replace(self, specials_are_text=True).using(self._encoder.ordinary(aliases))

    def with_pipeline(self, pipeline: Pipeline) -> Self:
        other = replace(self, pipeline=pipeline, start=None)
        encoder = None if self.specials_are_text else self._encoder.for_pipeline(other)
        return other.using(encoder) if encoder else other

    def finding_anywhere(self, text: str) -> Self:
        """Give the same tokenizer, in which this added token is found even with no space before it."""
        listed = self.vocabulary.listed
        found = (token._replace(normalized=False, single_word=False) for token in listed.added if token.content == text)
        if (freed := next(found, None)) is None or freed in listed.added:
            return self
        added = tuple(freed if token.id == freed.id else token for token in listed.added)
        return replace(self, vocabulary=replace(self.vocabulary, listed=replace(listed, added=added)), start=None)

    def encode(self, text: str) -> list[int]:
        return self._encoder.encode(text)

    def expect(self, characters: int) -> None:
        """Say about how much text `encode_many` is to get, so that a large job is fast from its start."""
        self._encoder.expect(characters)

    @property
    def is_building(self) -> bool:
        """Tell whether `encode_many` would still have to wait for what `expect` has started."""
        return self._encoder.is_building

    def encode_many(self, texts: list[str]) -> Sequence[Any]:
        """Give a list or an array of ids for each text. Several threads may call it."""
        return self._encoder.encode_many(texts)

    def spans(self, text: str) -> list[Span]:
        return self._encoder.spans(text)

    def tokenize(self, text: str) -> list[Token]:
        return self._tokens(text, self._encoder.spans(text))

    def words(self, text: str) -> Iterator[list[Token]]:
        """Give the tokens of each word that the split makes. Only tokens within a word can pair."""
        return (self._tokens(text, spans) for spans in self._encoder.words(text))

    @cached_property
    def _special_ids(self) -> frozenset[int]:
        return frozenset(token.id for token in self.added if token.special)

    def _tokens(self, text: str, spans: Iterable[Span]) -> list[Token]:
        tokens, data_of, unknown, specials = [], self.vocabulary.data, self.unknown_id, self._special_ids
        for token, start, end in spans:
            data = data_of(token)
            if token == unknown and text[start:end].strip().encode() != data:
                tokens.append(Token(token, text[start:end].encode(), start, end, "unknown"))
            else:
                tokens.append(Token(token, data, start, end, "special" if token in specials else "text"))
        return tokens

    def tokens_of(self, ids: Sequence[int]) -> list[Token]:
        """Give the tokens of ids that come without a text. Each token's offsets are its place in the list."""
        return [Token(token, self.token_bytes(token) or b"", at, at + 1) for at, token in enumerate(ids)]

    def decode(self, ids: Sequence[int]) -> str:
        for token in dict.fromkeys(ids):
            if token not in self.vocabulary:
                raise TokuiError(
                    tr(
                        "{name} has no token with id {id}; its ids run from 0 to {last}.",
                        name=self.name,
                        id=token,
                        last=self.vocab_size - 1,
                    )
                )
        return self.decode_own(ids)

    def decode_labels(self, ids: Sequence[int]) -> str:
        """Decode ids among which some may be masked. A run of those reads `[-100 ×3]`."""
        runs = ((is_masked, list(run)) for is_masked, run in groupby(ids, MASKED.__eq__))
        return "".join(f"[{MASKED} ×{len(run)}]" if is_masked else self.decode(run) for is_masked, run in runs)

    def decode_own(self, ids: Sequence[int]) -> str:
        """Decode ids that this tokenizer gave, which need no check."""
        return self._encoder.decode(ids) if len(ids) else ""
