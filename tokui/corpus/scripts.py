"""Count the characters and the scripts that a corpus is made of."""

import unicodedata
from collections import Counter
from typing import NamedTuple

import numpy as np

from tokui.core.i18n import translatable
from tokui.core.progress import Monitor
from tokui.corpus.spool import Spool

_NAMES = {"CJK": "Han", "HIRAGANA": "Kana", "KATAKANA": "Kana", "KATAKANA-HIRAGANA": "Kana", "IDEOGRAPHIC": "Han"}


class Characters(NamedTuple):
    distinct: int
    scripts: list[tuple[str, float]]
    """Each script comes with its share, largest first. Show its name with `tr`."""


def _script(character: str) -> str:
    kind = unicodedata.category(character)[0]
    if kind == "N":
        return translatable("digits")
    if kind not in "LM":
        return translatable("spaces") if character.isspace() else translatable("symbols")
    name = unicodedata.name(character, "other").removeprefix("FULLWIDTH ").removeprefix("HALFWIDTH ").split()[0]
    return _NAMES.get(name, name.title())


def count_characters(spool: Spool, monitor: Monitor) -> Characters:
    tally = spool.tally_characters(monitor)
    scripts: Counter[str] = Counter()
    for code in (codes := np.flatnonzero(tally).tolist()):
        scripts[_script(chr(code))] += tally.item(code)
    return Characters(len(codes), [(name, count / scripts.total()) for name, count in scripts.most_common()])
