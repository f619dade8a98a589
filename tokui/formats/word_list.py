"""vocab.txt: WordPiece's tokens, a line each, as BERT has them."""

from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.formats.assembling import assembled, refusing
from tokui.formats.families import FAMILIES
from tokui.formats.format import Reader
from tokui.formats.settings import Settings
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.value import Tokenizer


def _spec(vocab: dict[str, int], config: Json, unknown: str) -> Json:
    """The defaults are BertTokenizer's."""
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": config.get("tokenize_chinese_chars", True),
        "strip_accents": config.get("strip_accents"),
        "lowercase": config.get("do_lower_case", True),
    }
    model = {"unk_token": unknown, "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    return {
        "normalizer": normalizer,
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {"type": "WordPiece", **model, "vocab": vocab},
    }


def _warnings(path: Path, vocab: dict[str, int], settings: Settings) -> tuple[str, ...]:
    found = []
    if "do_lower_case" not in settings.config and {"A", "The"} & vocab.keys():
        lowered = tr(
            "{path} has capitals, but text is lower-cased, as BertTokenizer does by default. "
            "To keep them, set do_lower_case to false in a tokenizer_config.json beside it.",
            path=path,
        )
        found.append(lowered)
    if settings.class_name and settings.family not in FAMILIES:
        found.append(tr("{path} is read as BERT's, though its class is {kind}.", path=path, kind=settings.class_name))
    return tuple(found)


class WordList(Reader):
    main_files = (("vocab.txt",),)

    def reads(self, path: Path) -> bool:
        return path.suffix.lower() == ".txt"

    def read(self, path: Path, name: str, split: str | None = None) -> Tokenizer:
        settings, usual = Settings(path.parent), FAMILIES["bert"].roles
        with refusing(tr("{path} is not a vocab.txt:", path=path)):
            lines = path.read_text("utf-8-sig").rstrip("\n").split("\n")
            vocab = {text.rstrip(" \t"): token for token, text in enumerate(lines)}
            if (unknown := settings.roles(vocab, (), usual).get("unk_token", "")) not in vocab or not unknown:
                raise TokuiError(tr("{path} is not a vocab.txt: it has no line [UNK].", path=path))
            spec, warnings = _spec(vocab, settings.config, unknown), _warnings(path, vocab, settings)
            return assembled(spec, name, (path,), settings, usual_roles=usual, warnings=warnings)
