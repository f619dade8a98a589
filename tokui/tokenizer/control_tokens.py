"""Tell the special tokens that a template or a job puts in from the same characters in users' text.

Users' text is encoded by a twin of the tokenizer that knows no special token by its text. It knows each by a random
alias instead, which is written only where the token is meant.
"""

import random
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import AddedToken

_PRIVATE_USE = range(0xF0000, 0xFFFFE)
_chance = random.SystemRandom()


class TextRun(NamedTuple):
    """This stretch of a document is one control token, or has none."""

    text: str
    is_control: bool = False
    is_learned: bool = False


def random_word() -> str:
    """Make a word that no text holds, and that no template trims, quotes or escapes."""
    return f"q{_chance.getrandbits(48):012x}"


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"


class ControlTokens:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._specials = {token.content: token for token in tokenizer.added if token.special and token.content}
        self.pattern = re.compile(_any_of(self._specials))
        self._first_characters = {text[0] for text in self._specials}
        self._markers = tuple(text for text, token in self._specials.items() if token.id != tokenizer.unknown_id)
        self._markers += tuple(tokenizer.roles[role] for role in ("bos_token", "eos_token") if role in tokenizer.roles)
        self._escape = random_word()
        self._escaped = re.compile(self._escape + r"(\d+)x")

    def _may_be_in(self, text: str) -> bool:
        return any(character in text for character in self._first_characters)

    def count(self, text: str) -> int:
        """Count how often the text spells a special token."""
        return len(self.pattern.findall(text)) if self._may_be_in(text) else 0

    def are_at_edge(self, text: str) -> bool:
        """Tell whether a text begins or ends with a special token, as a record does that was rendered beforehand."""
        return text.lstrip().startswith(self._markers) or text.rstrip().endswith(self._markers)

    @cached_property
    def _dangers(self) -> re.Pattern[str]:
        """The start of a token at the end of a text counts too, since a template may put the next text right after."""
        starts = {text[:length] for text in self._specials for length in range(1, len(text))}
        firsts = re.escape("".join(self._first_characters))
        return re.compile(rf"(?=[{firsts}])(?=(?:{_any_of(self._specials)})|(?:{_any_of(starts)})\s*\Z).", re.DOTALL)

    def escaped(self, value: Any) -> Any:
        """Give the same JSON, in which no string spells a special token. `unescaped` brings the characters back."""
        if isinstance(value, str):
            if not self._may_be_in(value):
                return value
            return self._dangers.sub(lambda first: f"{self._escape}{ord(first[0])}x", value)
        if isinstance(value, dict):
            return {self.escaped(key): self.escaped(member) for key, member in value.items()}
        return [self.escaped(item) for item in value] if isinstance(value, list | tuple) else value

    def unescaped(self, text: str) -> str:
        return self._escaped.sub(lambda found: chr(int(found[1])), text) if self._escape in text else text

    @cached_property
    def _aliases(self) -> dict[str, AddedToken]:
        """An alias is as long as its token, so that offsets hold for both."""
        aliases: dict[str, AddedToken] = {}
        taken = _chance.sample(_PRIVATE_USE, min(len(self._specials), len(_PRIVATE_USE)))
        for number, (text, token) in enumerate(self._specials.items()):
            codes = [taken[number % len(taken)], *_chance.choices(_PRIVATE_USE, k=len(text) - 1)]
            aliases[text] = token._replace(content="".join(map(chr, codes)), single_word=False, normalized=False)
        return aliases

    @cached_property
    def twin(self) -> Tokenizer:
        """It encodes what `joined` gives."""
        return self._tokenizer.ordinary(list(self._aliases.values()))

    def joined(self, runs: Iterable[TextRun]) -> str:
        return "".join([self._aliases[run.text].content if run.is_control else run.text for run in runs])


def learned_among(spans: NDArray[np.int64], runs: Sequence[TextRun]) -> NDArray[np.bool_]:
    """Tell for each token, by its start and end, whether it is learned. A token that crosses into an answer is."""
    starts, ends = spans[:, 0], spans[:, 1]
    learned = np.zeros(len(spans), bool)
    context_tokens = np.zeros(len(spans), bool)
    place = 0
    for run in runs:
        first, last = np.searchsorted(ends, place, "right"), np.searchsorted(starts, place + len(run.text))
        place += len(run.text)
        if run.is_learned:
            learned[first:last] = True
        elif run.is_control:  # Such a token may swallow the spaces that an answer starts with.
            context_tokens[first:last] |= ends[first:last] >= place
    return learned & ~context_tokens
