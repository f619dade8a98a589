"""A vocabulary as a table that can be sorted, and filtered for what is likely junk."""

from collections.abc import Callable, Sequence

from tokui.core.display import is_partial, token_data
from tokui.tokenizer.tokens import Pair
from tokui.tokenizer.value import Tokenizer
from tokui.training.bpe.snapshot import BpeSnapshot

LONG_BYTES = 16
FLAGS = {
    "unused": "later merges took every occurrence",
    "partial": "holds part of a character",
    "long": f"{LONG_BYTES} bytes or more",
    "1 piece": "learned from one repeated piece of text",
}
SORTS = ("newest", "id", "commonest", "rarest", "longest")


class Catalogue:
    """Counts, steps and parts are known only with the `run` that made the tokens."""

    def __init__(self, tokenizer: Tokenizer, run: BpeSnapshot | None = None) -> None:
        self.tokenizer, self.run = tokenizer, run

    def data(self, token: int) -> bytes:
        return self.tokenizer.token_bytes(token) or b""

    def count(self, token: int) -> int | None:
        return self.run.token_counts[token] if self.run else None

    def step(self, token: int) -> int | None:
        return token - self.run.vocabulary.base_size + 1 if self.run and self.parts(token) else None

    def parts(self, token: int) -> Pair | None:
        return self.run.vocabulary.parts(token) if self.run else None

    def _test(self, flag: str) -> Callable[[int], bool]:
        if flag == "partial":
            return lambda token: len(data := self.data(token)) > 1 and is_partial(data)
        if flag == "long":
            return lambda token: len(self.data(token)) >= LONG_BYTES
        if (run := self.run) is None:
            return lambda token: False
        base = run.vocabulary.base_size
        if flag == "unused":
            return lambda token: token >= base and not run.token_counts[token]
        return lambda token: token >= base and run.history[token - base].one_piece

    def flags(self, token: int) -> list[str]:
        return [flag for flag in FLAGS if self._test(flag)(token)]

    def select(self, query: str, flag: str | None, sort: str) -> Sequence[int]:
        """The tokens that hold `query`, with the one whose id or whole text it is first."""
        tokens: Sequence[int] = range(self.tokenizer.vocab_size)
        needle = token_data(query.replace("␣", " "))
        wanted_id = int(query) if query.isascii() and query.isdigit() and len(query) < 10 else None
        if self.run is None:  # Some vocabularies have gaps.
            tokens = [token for token in tokens if self.tokenizer.token_bytes(token) is not None]
        if query:
            tokens = [token for token in tokens if token == wanted_id or needle in self.data(token)]
        if flag:
            tokens = list(filter(self._test(flag), tokens))
        if sort == "newest":
            tokens = tokens[::-1]
        elif sort == "longest":
            tokens = sorted(tokens, key=lambda token: -len(self.data(token)))
        elif sort != "id" and self.run:
            tokens = sorted(tokens, key=self.run.token_counts.__getitem__, reverse=sort == "commonest")
        return sorted(tokens, key=lambda token: (token != wanted_id, self.data(token) != needle)) if query else tokens
