"""tokenizer.json and tokenizer_config.json, which `transformers` and `tokenizers` load.

The readers of most other formats end here too: they describe a tokenizer.json, and `assembled` loads that together with
the config files.
"""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr, translatable
from tokui.formats.config import ADDED, CONFIG, FAMILIES, ConfigFiles
from tokui.formats.format import (
    Expected,
    Mismatch,
    Reader,
    Target,
    first_difference,
    quoted,
    with_merges,
    write_json,
    write_large_json,
)
from tokui.formats.prepared import DATA_TOKENIZER
from tokui.tokenizer.definition import Model, fields_from, spec_of
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.scores import scores_refusal
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import AddedToken

if TYPE_CHECKING:
    from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder

_FLAGS = AddedToken._fields[2:]

MAIN = "tokenizer.json"


@contextmanager
def refusing(problem: str) -> Iterator[None]:
    """`tokenizers` raises a bare Exception, or a panic that is not even that."""
    try:
        yield
    except (KeyboardInterrupt, TokuiError, OSError, MemoryError):
        raise
    except BaseException as error:
        raise TokuiError(sentences(problem, str(error))) from None


def _parsed(data: bytes) -> Any:
    import msgspec

    try:
        return msgspec.json.decode(data)
    except msgspec.DecodeError:
        return json.loads(data.decode())  # It is slower, but names the line of a fault.


def _check_version(spec: Json, path: Path) -> None:
    if "model" in spec and (version := spec.get("version", "1.0")) != "1.0":
        message = tr(
            "{path} is a tokenizer.json of version {version!s:.20}, and tokui reads only 1.0. "
            "Use the file as it was before a later `tokenizers` saved it.",
            path=path,
            version=version,
        )
        raise TokuiError(message)


def _add_missing(encoder: "HuggingFaceEncoder", configs: ConfigFiles, specials: list[str]) -> None:
    """Add the tokens that only the configs name, as `transformers` does on loading."""
    import tokenizers

    known = {found.content for found in encoder.frame.get_added_tokens_decoder().values()}
    for token in (*configs.added(specials), *(AddedToken(-1, text) for text in specials)):
        if token.content not in known:
            known.add(token.content)
            encoder.whole().add_tokens(
                [tokenizers.AddedToken(token.content, **{flag: getattr(token, flag) for flag in _FLAGS})]
            )


def _as_loaded(spec: Json, compiled: Any) -> Json:
    """An older file names no type for its model, and `tokenizers` works the ids of added tokens out again."""
    added = [
        {"id": token, "content": found.content, **{flag: getattr(found, flag) for flag in _FLAGS}}
        for token, found in sorted(compiled.get_added_tokens_decoder().items())
    ]
    return {**spec, "added_tokens": added, "model": {**spec["model"], "type": type(compiled.model).__name__}}


def around(text_before: str | None, text_after: str | None, ids: dict[str, int]) -> Json | None:
    """Give the post-processor that puts these tokens around a text.

    tokui never applies it, but an export carries it.
    """
    if not (texts := [text for text in (text_before, text_after) if text in ids]):
        return None

    def framed(sequence: str, kind: int) -> list[Json]:
        before, after = ([{"SpecialToken": {"id": text, "type_id": kind}}] for text in (text_before, text_after))
        middle = [{"Sequence": {"id": sequence, "type_id": kind}}]
        return (before if text_before in ids else []) + middle + (after if text_after in ids else [])

    return {
        "type": "TemplateProcessing",
        "single": framed("A", 0),
        "pair": framed("A", 0) + framed("B", 1),
        "special_tokens": {text: {"id": text, "ids": [ids[text]], "tokens": [text]} for text in texts},
    }


def _class_processor(configs: ConfigFiles, roles: dict[str, str], compiled: Any) -> Json | None:
    kind = FAMILIES[configs.family].processor if configs.family in FAMILIES else None
    if kind is None or not {"cls_token", "sep_token"} <= roles.keys():
        added = (
            roles.get(f"{end}_token") if configs.config.get(f"add_{end}_token") else None for end in ("bos", "eos")
        )
        before, after = added
        return around(before, after, {text: compiled.token_to_id(text) for text in roles.values()})
    ends = {end: [roles[f"{end}_token"], compiled.token_to_id(roles[f"{end}_token"])] for end in ("sep", "cls")}
    offsets = {"trim_offsets": True, "add_prefix_space": False} if kind == "RobertaProcessing" else {}
    return {"type": kind, **ends, **offsets}


def assembled(
    contents: bytes | Json,
    name: str,
    files: tuple[Path, ...],
    configs: ConfigFiles,
    *,
    usual_roles: dict[str, str] | None = None,
) -> Tokenizer:
    """Make a tokenizer from the `contents` of a tokenizer.json and the config files. Call this within `refusing`."""
    from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder

    data, spec = (contents, _parsed(contents)) if isinstance(contents, bytes) else (None, contents)
    _check_version(spec, files[0])
    encoder = HuggingFaceEncoder.from_spec(spec, data)
    compiled = encoder.frame
    if spec["model"].get("dropout"):  # It is noise for training a model, and would give other ids on every run.
        compiled.model.dropout = spec["model"]["dropout"] = None
    added = [found.content for found in compiled.get_added_tokens_decoder().values()]
    added += [token.content for token in configs.added(())]
    vocab = spec["model"]["vocab"]
    roles = configs.roles(vocab if isinstance(vocab, dict) else dict(vocab), added, usual_roles)
    _add_missing(encoder, configs, [*roles.values(), *configs.extra_specials()])
    if data is None:  # Only a tokenizer.json states its own.
        spec.setdefault("post_processor", _class_processor(configs, roles, compiled))
    stated = spec.get("added_tokens", ()) if files[0].name == MAIN else ()
    tokenizer = Tokenizer(
        name=name,
        files=(*files, *configs.files),
        roles=roles,
        chat_template=configs.chat_template(),
        config=configs.carried(),
        class_name=configs.class_name,
        model_config=configs.model_config,
        companions=configs.companions,
        batching={key: spec[key] for key in ("truncation", "padding") if spec.get(key)},
        stated_ids=tuple((token["content"], token["id"]) for token in stated),
        **fields_from(_as_loaded(spec, compiled)),
    )
    return tokenizer.using(encoder)


def stated_added_ids(tokenizer: Tokenizer) -> Iterator[tuple[str, str, int]]:
    """Give each added token as a file states it: the file's name, the text and the id. Loading may give it another."""
    files = {path.name: path for path in tokenizer.files}
    if MAIN in files:
        yield from ((MAIN, text, token) for text, token in tokenizer.stated_ids)
    if path := files.get(CONFIG) or files.get(ADDED):
        configs = ConfigFiles(path.parent)
        name = CONFIG if "added_tokens_decoder" in configs.config else ADDED
        yield from ((name, token.content, token.id) for token in configs.added(()))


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
    text = tokenizer.roles["pad_token"] if "pad_token" in tokenizer.chosen_roles else padding["pad_token"]
    if (token := tokenizer.id_of(text)) is None:
        return tokenizer.batching
    return {**tokenizer.batching, "padding": {**padding, "pad_token": text, "pad_id": token}}


def _is_lossless(tokenizer: Tokenizer) -> bool:
    """Tell whether decoding must give any text back."""
    pipeline = tokenizer.pipeline
    has_every_byte = pipeline.is_byte_level or bool(tokenizer.model_settings.get("byte_fallback"))
    keeps_text = pipeline.normalizer is None and pipeline.pattern is not None
    return tokenizer.model is Model.BPE and has_every_byte and keeps_text


class TokenizerJson(Reader, Target):
    name = "huggingface"
    consumer = "transformers"
    remedy = translatable("Train with any preset.")
    is_opened_first = True
    main_files = ((MAIN,),)
    purposes: ClassVar = {
        MAIN: translatable("the whole tokenizer"),
        CONFIG: translatable("special tokens and chat template"),
    }
    files = tuple(purposes)

    def reads(self, path: Path) -> bool:
        return path.suffix == ".json" and path.name != "vocab.json"

    def read(self, path: Path, name: str, split: str | None = None) -> Tokenizer:
        # The configs beside the data's own copy are another tokenizer's.
        configs = ConfigFiles(path if path.name == DATA_TOKENIZER else path.parent)
        with refusing(tr("{path} is not a tokenizer.json:", path=path)):
            return assembled(path.read_bytes().removeprefix(BOM_UTF8), name, (path,), configs)

    def suits(self, tokenizer: Tokenizer) -> bool:
        return tokenizer.model not in (Model.RANKS, Model.CHARACTERS)

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        if tokenizer.model is Model.CHARACTERS:
            return tr("It is only the list of characters that some data was prepared with.")
        return scores_refusal(tokenizer)

    def adapted(self, tokenizer: Tokenizer) -> Tokenizer:
        return with_merges(tokenizer)

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        write_large_json(folder / MAIN, spec_of(tokenizer) | _batching_of(tokenizer))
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
