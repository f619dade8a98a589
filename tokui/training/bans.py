"""Decide which tokens may not be made, by bans and by the recipe's rules."""

from tokui.core.i18n import translatable
from tokui.core.regexes import TokenSearch
from tokui.core.text import CONTINUATION_BYTES
from tokui.tokenizer.pipeline import WORD_END
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.scripts import holds_script, is_of_one_kind
from tokui.tokenizer.spelling import READ_AS_BYTE, from_stand_ins, is_in_stand_ins
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Vocabulary

_WORD_END = WORD_END.encode()


def _taken_by_added(start: Tokenizer) -> set[bytes]:
    """Give the added tokens' text, and at byte level what would be written the same."""
    texts = [token.content for token in start.added]
    alike = map(from_stand_ins, filter(is_in_stand_ins, texts)) if start.pipeline.is_byte_level else ()
    return {*map(str.encode, texts), *alike}


class TokenRules:
    def __init__(self, start: Tokenizer, recipe: Recipe) -> None:
        self.bans: dict[bytes, None] = {}
        self._max_length, self._script = recipe.max_token_length, recipe.script
        self._added = _taken_by_added(start)
        self._listed = start.vocabulary.listed.text_ids
        self._is_byte_level, self._ends_words = start.pipeline.is_byte_level, start.pipeline.ends_words
        self._prefix = start.vocabulary.listed.spelling.prefix.encode()
        self._stands_in_for_split = start.lacks_split
        self.ban_matching(recipe.ban_regex)

    def ban_matching(self, patterns: tuple[str, ...]) -> None:
        self._patterns = [TokenSearch(pattern, "--ban-regex") for pattern in patterns]

    def _matches(self, data: bytes) -> bool:
        return any(search.matches(data) for search in self._patterns)

    def _unmarked(self, marked: bytes) -> bytes:
        return marked.removeprefix(self._prefix) or marked

    def is_banned(self, marked: bytes) -> bool:
        return marked in self.bans or self._matches(self._unmarked(marked))

    def flag_against(self, data: bytes) -> str | None:
        """Give the option of the recipe that forbids a token, if one does."""
        if self._matches(data):
            return "--ban-regex"
        if self._max_length and self._length(data) > self._max_length:
            return "--max-token-length"
        return "--script" if self._script and not holds_script(data.removesuffix(_WORD_END), self._script) else None

    def _length(self, data: bytes) -> int:
        """Count bytes at byte level, and otherwise characters. The end of a word is one."""
        if self._ends_words and data.endswith(_WORD_END):
            data = data.removesuffix(_WORD_END) + b" "
        return len(data if self._is_byte_level else data.translate(None, CONTINUATION_BYTES))

    def objection(self, vocabulary: Vocabulary, left: int, right: int) -> str | None:
        """Say why a pair may not be merged, as a message for `tr` with the field `limit`, since it is seldom shown."""
        last = vocabulary.data(right)
        data = vocabulary.marked(left) + last
        if self._prefix and self._unmarked(data) != vocabulary.data(left) + last:
            return translatable("That pair cannot be merged: it would read as a token that continues a word.")
        objection = self.objection_to(data, last)
        if objection is None and self._stands_in_for_split and not is_of_one_kind(data):
            return translatable("That pair cannot be merged: a new token is one word or a run of signs, with no digit.")
        return objection

    def objection_to(self, marked: bytes, last: bytes) -> str | None:
        """Apply the rules that hold for the parts of a term too. `last` is the token that `marked` ends in."""
        data = self._unmarked(marked) if self._prefix else marked
        if marked in self.bans or (self._patterns and self._matches(data)):
            return translatable("That pair cannot be merged: it is banned.")
        if self._max_length and self._length(data) > self._max_length:
            return translatable("That pair cannot be merged: it would be longer than --max-token-length {limit}.")
        if marked in self._added:
            return translatable("That pair cannot be merged: it would spell a special token.")
        if not (self._is_byte_level or self._prefix) and READ_AS_BYTE.fullmatch(data.removesuffix(_WORD_END)):
            return translatable("That pair cannot be merged: it would spell a byte token.")
        if self._ends_words:
            marks_allowed = 1 if last.endswith(_WORD_END) else 0
            if data.count(_WORD_END) > marks_allowed:
                return translatable("That pair cannot be merged: it would spell </w>.")
        if marked in self._listed:
            return translatable("That pair cannot be merged: the vocabulary has that token already.")
        if self._script and not holds_script(data.removesuffix(_WORD_END), self._script):
            return translatable("That pair cannot be merged: text without the scripts of --script could hold it.")
        return None
