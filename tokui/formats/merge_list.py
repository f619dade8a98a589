"""vocab.json and merges.txt: a byte-level BPE model without its pipeline, for older tools."""

import json
from pathlib import Path

from tokui.core.messages import tr
from tokui.formats.format import Expected, Mismatch, Writer, write_json
from tokui.tokenizer.definition import Model
from tokui.tokenizer.spec import frame_of, model_spec_of
from tokui.tokenizer.value import Tokenizer

VOCAB, MERGES = "vocab.json", "merges.txt"


class MergeList(Writer):
    files = (VOCAB, MERGES)

    def suits(self, tokenizer: Tokenizer) -> bool:
        """merges.txt separates tokens by spaces, which only byte-level tokens never hold."""
        return tokenizer.model is Model.BPE and tokenizer.pipeline.is_byte_level

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        model = model_spec_of(tokenizer)
        write_json(folder / VOCAB, model["vocab"], indent=None)
        lines = ["#version: 0.2", *map(" ".join, model["merges"]), ""]
        (folder / MERGES).write_text("\n".join(lines), "utf-8", newline="\n")

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        import tokenizers

        empty = {"type": "BPE", "vocab": {token.content: token.id for token in tokenizer.added}, "merges": []}
        written = tokenizers.Tokenizer.from_str(json.dumps({**frame_of(tokenizer), "model": empty}))
        suffix = tokenizer.model_settings.get("end_of_word_suffix")
        options = {"end_of_word_suffix": suffix} if suffix else {}
        written.model = tokenizers.models.BPE.from_file(str(folder / VOCAB), str(folder / MERGES), **options)
        if any(written.encode(text, add_special_tokens=False).ids != ids for text, ids in expected.items()):
            raise Mismatch(tr("vocab.json and merges.txt give other ids."))
        return [tr("vocab.json and merges.txt give the same ids")]
