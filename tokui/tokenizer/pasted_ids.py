"""Read token ids from text, in whatever form a program has printed them."""

import re

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.tokenizer.tokenizer import MASKED

_BETWEEN = re.compile(r"(?:\b(?:(?:torch|np|numpy)\.)?(?:tensor|array|u?int\d+)\(|[\s,，;\[\](){}])+")
_NAME = re.compile(r"""['"]?\b([A-Za-z_]\w*)['"]?\s*[=:]""")
_REMARK = re.compile(r"""\b(?:device|dtype|shape)=(?:'[^']*'|\([^)]*\)|[\w.]+)""")
_ID_NAMES = ("input_ids", "ids", "token_ids", "labels")


def _list_of_ids(text: str) -> str:
    """Of several named lists, as a tokenizer prints them, take the one that holds ids and not a mask."""
    before, *rest = _NAME.split(_REMARK.sub("", text))
    named = list(zip(rest[::2], rest[1::2], strict=True))
    if not named or _BETWEEN.sub("", before):
        return _REMARK.sub("", text)
    for wanted in _ID_NAMES:
        if lists := [values for name, values in named if name == wanted]:
            return " ".join(lists)
    if len(names := dict(named)) > 1:
        raise TokuiError(
            tr("It is unclear which of {names} holds the ids. Give that list alone.", names=", ".join(names))
        )
    return " ".join(values for _, values in named)


def parse_ids(text: str) -> list[int]:
    """Read ids as people paste them: `1 2`, `1,2`, `ids=[1, 2]` or `{'input_ids': tensor([[1, 2]]), ...}`."""
    words = [word for word in _BETWEEN.split(_list_of_ids(text)) if word]
    for word in words:
        if word in ("...", "…"):
            raise TokuiError(tr("Some ids were left out where it says {text}. Print them with .tolist().", text=word))
        if not (word.isascii() and word.isdigit() and len(word) < 19) and word != str(MASKED):
            raise TokuiError(
                tr("{text!r} is not a token id. Ids are whole numbers, as in 12 34 or [12, 34].", text=word[:40])
            )
    return list(map(int, words))
