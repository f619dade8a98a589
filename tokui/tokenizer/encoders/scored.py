"""Encode BPE by scores, as SentencePiece and llama.cpp do. `tokenizers` normalizes and splits, and this joins."""

import heapq
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby

from tokui.tokenizer.definition import Definition, spec_of
from tokui.tokenizer.encoders.encoder import Encoder
from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder
from tokui.tokenizer.scores import SCORES
from tokui.tokenizer.spelling import BYTE_TOKENS
from tokui.tokenizer.vocab import AddedToken, Span

REMEMBERED = 1 << 16


def _joined(text: str, scores: dict[str, float]) -> list[str]:
    symbols = list(text)
    following, preceding = list(range(1, len(text) + 1)), list(range(-1, len(text)))
    queue: list[tuple[float, int, str]] = []

    def offer(place: int) -> None:
        if place >= 0 and following[place] < len(text):
            joined = symbols[place] + symbols[following[place]]
            if joined in scores:
                heapq.heappush(queue, (-scores[joined], place, joined))

    for place in range(len(text)):
        offer(place)
    while queue:
        _, place, joined = heapq.heappop(queue)
        right = following[place]
        if symbols[place] and right < len(text) and symbols[place] + symbols[right] == joined:
            symbols[place], symbols[right] = joined, ""
            following[place], preceding[following[right]] = following[right], place
            offer(preceding[place])
            offer(place)
    return list(filter(None, symbols))


class _WordJoiner:
    """It turns the characters of one word into its tokens."""

    def __init__(self, definition: Definition) -> None:
        self._scores: dict[str, float] = definition.model_settings[SCORES]
        self._ids, self._unknown = definition.vocabulary.listed.ids, definition.unknown_id
        self._has_bytes = definition.model_settings.get("byte_fallback") and self._ids.keys() >= set(BYTE_TOKENS)
        self._pairs = {text[place : place + 2] for text in self._scores for place in range(len(text) - 1)}
        self._stretch = lru_cache(REMEMBERED)(lambda text: _joined(text, self._scores))
        characters = sorted(set("".join(self._scores)) - self._ids.keys())
        self.missing = {text: token for token, text in enumerate(characters, definition.vocab_size)}
        """These ids are for characters that are only parts of tokens. None leaves this class."""
        own = {self._ids[text]: text for text in set("".join(self._scores)) & self._ids.keys()}
        self._characters = own | {token: text for text, token in self.missing.items()}

    def _symbols(self, text: str) -> Iterator[str]:
        """No token reaches over two characters that none holds together, so the stretches between can be remembered."""
        ends = [end for end in range(1, len(text)) if text[end - 1 : end + 1] not in self._pairs]
        stretches = (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
        return chain.from_iterable(map(self._stretch, stretches))

    def _tokens(self, symbol: str) -> list[int]:
        if symbol in self._ids:
            return [self._ids[symbol]]
        if self._has_bytes:
            return [self._ids[BYTE_TOKENS[byte]] for byte in symbol.encode()]
        return [] if self._unknown is None else [self._unknown]

    def __call__(self, word: list[Span]) -> list[Span]:
        found: list[Span] = []
        for is_text, run in groupby(word, lambda span: span[0] in self._characters):
            spans, first = list(run), 0
            if not is_text:
                found += spans
                continue
            for symbol in self._symbols("".join(self._characters[token] for token, _, _ in spans)):
                start, end = spans[first][1], spans[first + len(symbol) - 1][2]
                found += [(token, start, end) for token in self._tokens(symbol)]
                first += len(symbol)
        return self._with_unknowns_fused(found) if self.missing and not self._has_bytes else found

    def _with_unknowns_fused(self, spans: list[Span]) -> list[Span]:
        fused = spans[:1]
        for token, start, end in spans[1:]:
            is_more = token == fused[-1][0] == self._unknown
            fused.append((token, fused.pop()[1] if is_more else start, end))
        return fused


class ScoredEncoder(Encoder):
    def __init__(self, definition: Definition, characters: Encoder, joining: _WordJoiner) -> None:
        self._definition, self._characters, self._joining = definition, characters, joining

    @classmethod
    def of(cls, definition: Definition) -> "ScoredEncoder":
        spec, joining = spec_of(definition), _WordJoiner(definition)
        model = spec["model"]
        scores, added = model.pop(SCORES), {token.content: token.id for token in definition.added}
        # A word that is a token may be taken whole, which is meant only for the user's symbols.
        names = {text: "\U0010ffff" + text for text in scores if len(text) > 1}
        vocab = {names.get(text, text): token for text, token in model["vocab"].items() if text not in added}
        model |= {"vocab": vocab | added | joining.missing, "merges": []}
        return cls(definition, HuggingFaceEncoder.from_spec(spec), joining)

    def ordinary(self, aliases: Sequence[AddedToken] = ()) -> Encoder:
        return ScoredEncoder(self._definition, self._characters.ordinary(aliases), self._joining)

    def encode(self, text: str) -> list[int]:
        return [token for token, _, _ in self.spans(text)]

    def encode_many(self, texts: list[str]) -> list[list[int]]:
        return list(map(self.encode, texts))

    def spans(self, text: str) -> list[Span]:
        return [span for word in self.words(text) for span in word]

    def words(self, text: str) -> Iterator[list[Span]]:
        return map(self._joining, self._characters.words(text))

    def decode(self, ids: Sequence[int]) -> str:
        return self._definition.pipeline.decode(list(map(self._definition.vocabulary.spelled, ids)))
