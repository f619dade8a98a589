"""What a vocabulary is made of, by script and by length."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tokui.core.display import is_partial
from tokui.core.regexes import compiled
from tokui.tokenizer.pipeline import WORD_END
from tokui.tokenizer.value import Tokenizer

SCRIPTS = (
    *("latin", "han", "hiragana", "katakana", "hangul", "cyrillic", "greek", "arabic", "hebrew", "devanagari"),
    *("bengali", "tamil", "telugu", "thai", "khmer", "myanmar", "tibetan", "armenian", "georgian", "ethiopic"),
)
LONG = 10
_LETTERS = "|".join([*(rf"(?P<{name}>\p{{Script={name}}}+)" for name in SCRIPTS), r"(?P<other>(?!\p{Common})\p{L})"])


class Makeup(NamedTuple):
    scripts: dict[str, int]
    """Largest first. Each token counts once."""
    lengths: dict[int, int]
    """By characters, of the tokens that are whole text. LONG stands for that many or more."""


def _script_of(text: str) -> str:
    names = {found.lastgroup for found in compiled(_LETTERS).finditer(text)}
    if names:
        return names.pop() if len(names) == 1 else "mixed"
    if not text.strip():
        return "spaces"
    return "digits" if text.strip().isnumeric() else "signs"


def makeup_of(tokenizer: Tokenizer, tokens: Sequence[int]) -> Makeup:
    scripts: Counter[str] = Counter()
    lengths: Counter[int] = Counter()
    for token in tokens:
        kind, data = tokenizer.vocabulary.kind(token), tokenizer.token_bytes(token) or b""
        if kind in ("special", "added"):
            scripts["added"] += 1
        elif kind == "byte" or is_partial(data):
            scripts["bytes"] += 1
        else:
            text = data.decode().replace(WORD_END, " ") if tokenizer.pipeline.ends_words else data.decode()
            scripts[_script_of(text)] += 1
            lengths[min(len(text), LONG)] += 1
    return Makeup(dict(scripts.most_common()), dict(sorted(lengths.items())))
