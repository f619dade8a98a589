"""The files beside a base's tokenizer that go along with it: its templates, and the configs of its processors."""

from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.redaction import without_paths
from tokui.formats.auto_tokenizer import needs_model_config
from tokui.formats.config import (
    FAMILIES,
    GENERATION,
    MODEL_CONFIG,
    WEIGHT_FILES,
    family_of,
    stated_rows,
    with_roles,
    with_rows,
)
from tokui.formats.format import Expected, Mismatch, Writer, write_json
from tokui.tokenizer.definition import Definition
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.tokenizer import Tokenizer

_LOAD_FROM_JSON = (*FAMILIES, "t5", "gemma", "codellama", "gptneox", "mpnet", "pretrained", "tokenizersbackend")
"""These classes need no other file once there is a tokenizer.json."""


def check_can_be_carried(base: Definition) -> None:
    """Refuse a base whose folder would no longer load as it did."""
    if "auto_map" in base.config:
        message = tr(
            "{name} has tokenizer code of its own (auto_map in tokenizer_config.json), which would not fit new files. "
            "To go on without that code, copy the folder and take auto_map and tokenizer_class out.",
            name=base.name,
        )
        raise TokuiError(message)
    is_from_json = not base.files or (base.files[0].suffix == ".json" and base.files[0].name != "vocab.json")
    if base.class_name and not is_from_json and family_of(base.class_name) not in _LOAD_FROM_JSON:
        message = tr(
            "The class of {name}, {kind}, reads {file}, which tokui cannot write again. "
            "Save it with transformers as a tokenizer.json first.",
            name=base.name,
            kind=base.class_name,
            file=base.files[0].name,
        )
        raise TokuiError(message)


def _model_config(tokenizer: Tokenizer) -> Json:
    """Give the model's config, with at least a row for each token."""
    config = with_roles(tokenizer.model_config, tokenizer)
    rows = stated_rows(config)
    if rows is None or rows >= tokenizer.vocab_size:
        return config
    return with_rows(config, tokenizer.vocab_size)


class Companions(Writer):
    def __init__(self, tokenizer: Tokenizer, folder: Path, *, with_model: bool = False) -> None:
        """config.json goes along where `AutoTokenizer` chooses the class by it, unless a model brings its own."""
        has_model = with_model or any((folder / name).exists() for name in WEIGHT_FILES)
        names = [name.partition("/")[0] for name in tokenizer.companions]
        self.files = tuple(dict.fromkeys(names))
        if needs_model_config(tokenizer) and not has_model:
            self.files += (MODEL_CONFIG,)

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        for name, text in tokenizer.companions.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(text.encode())
        if MODEL_CONFIG in self.files:
            write_json(folder / MODEL_CONFIG, _model_config(tokenizer))

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        for name, text in tokenizer.companions.items():
            if (folder / name).read_bytes() != text.encode():
                raise Mismatch(tr("{file} reads back changed.", file=name))
        return []


class ConfigWriter(Writer):
    """This writes a model's configs without its weights."""

    def __init__(self, generation: Json) -> None:
        self._generation = generation
        self.files = (MODEL_CONFIG, GENERATION) if generation else (MODEL_CONFIG,)

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        write_json(folder / MODEL_CONFIG, _model_config(tokenizer))
        if self._generation:
            write_json(folder / GENERATION, with_roles(without_paths(self._generation), tokenizer))

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        return []
