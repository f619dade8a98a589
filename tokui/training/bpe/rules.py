"""Which merges may not be made."""

from tokui.core.messages import translatable
from tokui.tokenizer.pipeline import WORD_END
from tokui.tokenizer.spelling import READ_AS_BYTE
from tokui.tokenizer.value import Tokenizer
from tokui.tokenizer.vocabulary import Vocabulary

_WORD_END = WORD_END.encode()


class Rules:
    def __init__(self, start: Tokenizer, max_length: int | None) -> None:
        self.bans: dict[bytes, None] = {}
        self._max_length = max_length
        self._added = {token.content.encode() for token in start.added}
        self._listed = start.vocabulary.listed.text_ids
        self._is_byte_level, self._ends_words = start.pipeline.is_byte_level, start.pipeline.ends_words

    def objection(self, vocabulary: Vocabulary, left: int, right: int) -> str | None:
        """A message for `tr`, with the field `limit`. It is asked of every pair near the top, and seldom shown."""
        data = vocabulary.data(left) + vocabulary.data(right)
        if data in self.bans:
            return translatable("That pair cannot be merged: it is banned.")
        if self._max_length and vocabulary.length(left) + vocabulary.length(right) > self._max_length:
            return translatable("That pair cannot be merged: it would be longer than --max-token-length {limit}.")
        if data in self._added:
            return translatable("That pair cannot be merged: it would spell a special token.")
        if not self._is_byte_level and READ_AS_BYTE.fullmatch(data.removesuffix(_WORD_END)):
            return translatable("That pair cannot be merged: it would spell a byte token.")
        if self._ends_words:
            marks_allowed = 1 if vocabulary.data(right).endswith(_WORD_END) else 0
            if data.count(_WORD_END) > marks_allowed:
                return translatable("That pair cannot be merged: it would spell </w>.")
        if data in self._listed:
            return translatable("That pair cannot be merged: the vocabulary has that token already.")
        return None
