"""id_map.json: for each id of a tokenizer that was shrunk, the id that it had."""

import json
from collections.abc import Sequence
from pathlib import Path

from tokui.core.filenames import ID_MAP
from tokui.core.messages import tr
from tokui.formats.format import Expected, Mismatch, Writer, write_json
from tokui.tokenizer.value import Tokenizer


class IdMap(Writer):
    files = (ID_MAP,)

    def __init__(self, base: Tokenizer, kept: Sequence[int]) -> None:
        self._base, self._kept = base, kept

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        write_json(folder / ID_MAP, list(self._kept), indent=None)

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        old = map(self._base.token_bytes, json.loads((folder / ID_MAP).read_bytes()))
        if list(old) != list(map(tokenizer.token_bytes, range(tokenizer.vocab_size))):
            raise Mismatch(tr("{file} reads back changed.", file=ID_MAP))
        return [tr("id_map.json gives each token's old id")]
