"""A model with new rows comes with a note, which says what it is and how good those rows are."""

import json
import os
from pathlib import Path

from tokui.core import markdown
from tokui.core.i18n import sentences, tr, tr_n
from tokui.core.signature import FRONT_MATTER, MARK, MODEL_CARDS, is_signed, signed
from tokui.formats.format import Expected, Writer
from tokui.formats.load import is_hub_id
from tokui.formats.weights.embeddings import ModelWriter
from tokui.runs.corpus_paths import public_name
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tuning.record import Tuning


def _measured(tuning: Tuning) -> list[str]:
    heading, *rows = (markdown.row(map(markdown.plain, cells)) for cells in tuning.shown_table(public_name))
    about = tr("These are bits a byte on text that was not trained on. Lower is better.")
    said = sentences(*filter(None, [tuning.outcome, tr("Every other weight is unchanged."), tuning.shortfall]))
    return [markdown.paragraph(said), "\n".join([heading, "|---|--:|--:|--:|", *rows]), markdown.paragraph(about)]


def _untrained(tokenizer: Tokenizer, tuning: Tuning | None) -> list[str]:
    kinds = [tokenizer.vocabulary.kind(token) for token in range(tokenizer.vocab_size) if tokenizer.is_new(token)]
    said = []
    if tuning is None:
        said.append(tr("The new rows are untrained, so the model does worse than its base wherever they are used."))
    if tuning is None and tokenizer.start and set(kinds) != {"special"}:
        said.append(tr("To train them, with this folder as FOLDER: tokui extend --resume FOLDER --tune -o NEW"))
    elif tuning is None:
        said.append(tr("Fine-tune it on text that uses the new tokens, with the embeddings unfrozen."))
    elif "special" in kinds:
        said.append(tr("The rows of the new special tokens are untrained. Fine-tune it on text that uses them."))
    return [markdown.paragraph(sentences(*said))] if said else []


def _card_of(tokenizer: Tokenizer, tuning: Tuning | None) -> str:
    base = tokenizer.base
    assert base is not None
    name = public_name(base.name)
    lead = tr_n(
        "{name} with {count:,} more token, {size:,} in all.",
        "{name} with {count:,} more tokens, {size:,} in all.",
        tokenizer.vocab_size - base.vocab_size,
        name=name,
        size=tokenizer.vocab_size,
    )
    metadata = [f"# {MARK}", *([f"base_model: {json.dumps(base.name)}"] if is_hub_id(base.name) else []), "---"]
    title = tr("{name}, extended", name=name)
    parts = ["\n".join(metadata), f"# {markdown.plain(title)}", markdown.paragraph(lead)]
    parts += [*(_measured(tuning) if tuning else ()), *_untrained(tokenizer, tuning)]
    return FRONT_MATTER + signed("\n\n".join(parts) + "\n")


class ModelCard(Writer):
    """It is README.md, unless the user has one. The note of an earlier model goes, even where no new one comes."""

    def __init__(self, folder: Path, model: ModelWriter) -> None:
        self._model = model
        earlier = [name for name in MODEL_CARDS if is_signed(folder / name)]
        free = [name for name in MODEL_CARDS if name in earlier or not os.path.lexists(folder / name)]
        self._name = next(iter(free), MODEL_CARDS[-1])
        self.files = tuple(dict.fromkeys([self._name, *earlier] if model.extends else earlier))

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        if self._model.extends and self._model.new_rows:
            text = _card_of(tokenizer, self._model.tuning)
            (folder / self._name).write_text(text, "utf-8", "backslashreplace", newline="\n")

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        return []
