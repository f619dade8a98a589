"""tokenizer.json and tokenizer_config.json, which `transformers` and `tokenizers` load."""

import json
from pathlib import Path

from tokui.core.filenames import DATA_TOKENIZER
from tokui.core.messages import tr, translatable
from tokui.formats.assembling import assembled, refusing
from tokui.formats.format import Expected, Mismatch, Reader, Target, first_difference, quoted, with_merges, write_json
from tokui.formats.settings import CONFIG, Settings
from tokui.tokenizer.definition import Model
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.scores import scores_refusal
from tokui.tokenizer.spec import spec_of
from tokui.tokenizer.value import Tokenizer

MAIN = "tokenizer.json"


def _config_of(tokenizer: Tokenizer) -> Json:
    added = (token._asdict() for token in tokenizer.added)
    is_plain = tokenizer.class_name in (None, "TokenizersBackend")
    config = {
        # The plain class has one name that both transformers 4 and 5 accept.
        "tokenizer_class": "PreTrainedTokenizerFast" if is_plain else tokenizer.class_name,
        **tokenizer.roles,
        **{key: value for key, value in tokenizer.config.items() if key not in (*tokenizer.roles, "auto_map")},
        "added_tokens_decoder": {str(token.pop("id")): token for token in added},
    }
    if is_plain:  # transformers 4 would add segment ids, which only BERT and its kin take.
        is_bert = (tokenizer.pipeline.post_processor or {}).get("type") == "BertProcessing"
        segments = ["token_type_ids"] if is_bert else []
        config.setdefault("model_input_names", ["input_ids", *segments, "attention_mask"])
    if tokenizer.chat_template:
        config.setdefault("chat_template", tokenizer.chat_template)
    return config


def _batching_of(tokenizer: Tokenizer) -> Json:
    if not (padding := tokenizer.batching.get("padding")):
        return tokenizer.batching
    has_new_pad = tokenizer.base and tokenizer.base.roles.get("pad_token") != tokenizer.roles.get("pad_token")
    text = tokenizer.roles["pad_token"] if has_new_pad else padding["pad_token"]
    if (token := tokenizer.id_of(text)) is None:
        return tokenizer.batching
    return {**tokenizer.batching, "padding": {**padding, "pad_token": text, "pad_id": token}}


def _is_lossless(tokenizer: Tokenizer) -> bool:
    """Whether decoding must give any text back."""
    pipeline = tokenizer.pipeline
    has_every_byte = pipeline.is_byte_level or bool(tokenizer.model_settings.get("byte_fallback"))
    keeps_text = pipeline.normalizer is None and pipeline.pattern is not None
    return tokenizer.model is Model.BPE and has_every_byte and keeps_text


class HuggingFace(Reader, Target):
    name = "huggingface"
    consumer = "transformers"
    remedy = translatable("Train with any preset.")
    is_opened_first = True
    main_files = ((MAIN,),)
    files = (MAIN, CONFIG)

    def reads(self, path: Path) -> bool:
        return path.suffix == ".json" and path.name != "vocab.json"

    def read(self, path: Path, name: str, split: str | None = None) -> Tokenizer:
        # The configs beside the data's own copy are another tokenizer's.
        settings = Settings(path if path.name == DATA_TOKENIZER else path.parent)
        with refusing(tr("{path} is not a tokenizer.json:", path=path)):
            return assembled(path.read_bytes().decode("utf-8-sig"), name, (path,), settings)

    def suits(self, tokenizer: Tokenizer) -> bool:
        return tokenizer.model not in (Model.RANKS, Model.CHARACTERS)

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        if tokenizer.model is Model.CHARACTERS:
            return tr("It is only the list of characters that some data was prepared with.")
        return scores_refusal(tokenizer)

    def adapted(self, tokenizer: Tokenizer) -> Tokenizer:
        return with_merges(tokenizer)

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        write_json(folder / MAIN, spec_of(tokenizer) | _batching_of(tokenizer))
        write_json(folder / CONFIG, _config_of(tokenizer))

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        written = self.read(folder / MAIN, MAIN)
        if (text := first_difference(written, expected)) is not None:
            raise Mismatch(tr("tokenizer.json gives other ids for {text!r:.60}.", text=text))
        if (written.vocab_size, set(written.added)) != (tokenizer.vocab_size, set(tokenizer.added)):
            raise Mismatch(tr("tokenizer.json gives its added tokens other ids."))
        checks = [tr("tokenizer.json gives tokui's ids on {count:,} texts", count=len(expected))]
        if _is_lossless(tokenizer):
            if any(written.decode(ids) != text for text, ids in expected.items()):
                raise Mismatch(tr("Decoding changes the text."))
            checks.append(tr("decoding gives each text back"))
        if json.loads((folder / CONFIG).read_bytes()) != _config_of(tokenizer):
            raise Mismatch(tr("{file} reads back changed.", file=CONFIG))
        return checks

    def loading_code(self, folder: str) -> dict[str, str]:
        # Not translated: it is Python.
        code = f"from transformers import AutoTokenizer\ntokenizer = AutoTokenizer.from_pretrained({quoted(folder)})"
        return {tr("Load it"): code}
