"""vocab.txt: WordPiece's tokens, a line each, as BERT has them."""

from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.formats.config import FAMILIES, ConfigFiles, family_of
from tokui.formats.format import Reader
from tokui.formats.huggingface import assembled, refusing
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.tokenizer import Tokenizer

_LIKE_BERT = (
    *("", "bert", "distilbert", "electra", "mobilebert", "convbert", "squeezebert", "layoutlm", "lxmert", "retribert"),
    *("realm", "dprquestionencoder", "dprcontextencoder", "dprreader"),
)
"""These classes are BertTokenizer under another name."""


def word_piece_spec(vocab: dict[str, int], config: Json, unknown: str, longest_word: int = 100) -> Json:
    """Describe the tokenizer.json of a WordPiece vocabulary. The defaults are BertTokenizer's."""
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": config.get("tokenize_chinese_chars", True),
        "strip_accents": config.get("strip_accents"),
        "lowercase": config.get("do_lower_case", True),
    }
    model = {"unk_token": unknown, "continuing_subword_prefix": "##", "max_input_chars_per_word": longest_word}
    return {
        "normalizer": normalizer,
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {"type": "WordPiece", **model, "vocab": vocab},
    }


def _config(vocab: dict[str, int], configs: ConfigFiles) -> Json:
    """A class lower-cases unless it is told not to, as in `transformers`. With none, the tokens show the case."""
    has_capitals = any(text.istitle() and text.isascii() and text.isalpha() for text in vocab)
    return {"do_lower_case": bool(configs.family) or not has_capitals, **configs.config}


class VocabTxt(Reader):
    main_files = (("vocab.txt",),)

    def reads(self, path: Path) -> bool:
        return path.suffix.lower() == ".txt"

    def read(self, path: Path, name: str, split: str | None = None) -> Tokenizer:
        configs, usual = ConfigFiles(path.parent), FAMILIES["bert"].roles
        if configs.class_name and family_of(configs.class_name) not in _LIKE_BERT:
            message = tr(
                "The class {kind} splits text in its own way, which {path} does not state. "
                "Save it with transformers as a tokenizer.json first.",
                kind=configs.class_name,
                path=path,
            )
            raise TokuiError(message)
        with refusing(tr("{path} is not a vocab.txt:", path=path)):
            lines = path.read_text("utf-8-sig").rstrip("\n").split("\n")
            vocab = {text.rstrip(" \t"): token for token, text in enumerate(lines)}
            if (unknown := configs.roles(vocab, (), usual).get("unk_token", "")) not in vocab or not unknown:
                raise TokuiError(tr("{path} is not a vocab.txt: it has no line [UNK].", path=path))
            spec = word_piece_spec(vocab, _config(vocab, configs), unknown)
            return assembled(spec, name, (path,), configs, usual_roles=usual)
