"""Open the tokenizer of any GGUF file, from its header alone.

Each kind of tokenizer that a GGUF may hold is described as the tokenizer.json that does what llama.cpp does.
"""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.formats.format import Reader
from tokui.formats.gguf.header import Metadata, first_part, read_metadata, starts_as_gguf
from tokui.formats.gguf.pre_tokenizers import LLAMA_SPLITS
from tokui.formats.huggingface import around, refusing
from tokui.formats.sentencepiece import SpaceRules, space_pipeline
from tokui.formats.vocab_txt import word_piece_spec
from tokui.tokenizer.definition import fields_from
from tokui.tokenizer.pipeline import Json, replace_step, sequence, split_step
from tokui.tokenizer.scores import merging_by
from tokui.tokenizer.spelling import CONTINUES, METASPACE, from_stand_ins, in_stand_ins, is_in_stand_ins
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import AddedToken

PREFIX = "tokenizer.ggml."
_LONGEST_WORD = 1000  # llama.cpp has no limit, but the time that `tokenizers` takes grows with the cube of the length.
_NEVER_IN_UTF8 = frozenset([0xC0, 0xC1, *range(0xF5, 0x100)])
_OVER_CHARACTERS = ("gemma4", "sarvam-moe")

TEMPLATE = "tokenizer.chat_template"
ROLE_KEYS = {
    "bos_token": "bos_token_id",
    "eos_token": "eos_token_id",
    "unk_token": "unknown_token_id",
    "pad_token": "padding_token_id",
    "sep_token": "seperator_token_id",  # So GGUF spells it.
    "cls_token": "cls_token_id",
    "mask_token": "mask_token_id",
}
END_TOKENS = (
    *("<|endoftext|>", "<|end_of_text|>", "<|im_end|>", "<|end|>", "<|eot_id|>", "<|eom_id|>", "<|return|>"),
    *("<|call|>", "<end_of_turn>", "<end_of_utterance>", "<｜end▁of▁sentence｜>", "<EOT>", "[EOT]"),
)
"""llama.cpp makes these control tokens and stops at them, whatever the file says."""
_HAS_LOOSE_MASK = ("nomic-bert-moe", "jina-bert-v3", "jina-v2-de", "jina-v2-es", "jina-v2-code", "modern-bert")


class TokenType(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


class GgufHeader:
    """This reads the keys about the tokenizer. A wrong type or length raises `ValueError`, with the key."""

    def __init__(self, path: Path, metadata: Metadata) -> None:
        self.path, self.metadata = path, metadata

    def get(self, key: str, default: Any) -> Any:
        value = self.metadata.get(PREFIX + key, default)
        if type(value) is not type(default):
            raise ValueError(PREFIX + key)
        return value

    def _list(self, key: str, kinds: tuple[type, ...], default: list[Any]) -> list[Any]:
        values = self.get(key, default)
        if len(values) < len(default) or (values and not isinstance(values[0], kinds)):
            raise ValueError(PREFIX + key)
        return values

    @cached_property
    def texts(self) -> list[str]:
        texts = [text or f"[EMPTY_{token}]" for token, text in enumerate(self._list("tokens", (str,), []))]
        if not texts or len(set(texts)) < len(texts):
            raise ValueError(PREFIX + "tokens")
        return texts

    @cached_property
    def types(self) -> list[int]:
        return self._list("token_type", (int,), [TokenType.NORMAL] * len(self.texts))[: len(self.texts)]

    @cached_property
    def scores(self) -> list[float]:
        return self._list("scores", (int, float), [0.0] * len(self.texts))[: len(self.texts)]

    @cached_property
    def ids(self) -> dict[str, int]:
        return {text: token for token, text in enumerate(self.texts)}

    def merges(self) -> list[tuple[str, str]]:
        """Of two equal merges the first counts.

        `tokenizers` refuses one that is not of tokens, and llama.cpp does not.
        """
        if not (listed := self._list("merges", (str,), [])):
            raise ValueError(PREFIX + "merges")
        ids = self.ids
        pairs = ((merge[:cut], merge[cut + 1 :]) for merge in dict.fromkeys(listed) if (cut := merge.find(" ", 1)) > 0)
        return [(left, right) for left, right in pairs if left in ids and right in ids and left + right in ids]


class _GgufModel(NamedTuple):
    spec: Json
    """This has all of a tokenizer.json but the added tokens and the post-processor."""
    roles: dict[str, int]
    """llama.cpp takes these ids where the file names none."""
    adds_bos: bool = False
    adds_eos: bool = False


def _unknown_id(header: GgufHeader, default: int) -> int:
    token = header.get("unknown_token_id", default)
    return token if 0 <= token < len(header.texts) else default


def _plain_decoders(header: GgufHeader) -> list[Json]:
    """DeepSeek added `ü` as a token, which a byte-level decoder would take for the stand-in of a byte."""
    added = (text for text, kind in zip(header.texts, header.types, strict=True) if kind == TokenType.USER_DEFINED)
    mistaken = (text for text in added if is_in_stand_ins(text) and _NEVER_IN_UTF8.intersection(from_stand_ins(text)))
    return [replace_step(rf"\A{re.escape(text)}\z", in_stand_ins(text.encode())) for text in mistaken]


def _bpe_over_characters(header: GgufHeader) -> _GgufModel:
    spec = space_pipeline(SpaceRules(adds_prefix=False)) | {"pre_tokenizer": split_step(r"\n+")}
    model = {"type": "BPE", "byte_fallback": True, "vocab": header.ids, "merges": header.merges()}
    return _GgufModel(spec | {"model": model}, {})


def _bpe(header: GgufHeader) -> _GgufModel:
    name = header.get("pre", "")
    if not name:  # llama.cpp then takes its default, and warns that the model was trained with another.
        message = tr(
            "{path} names no split, so its ids cannot be known. Open a newer GGUF or the model's tokenizer.json.",
            path=header.path,
        )
        raise TokuiError(message)
    if name in _OVER_CHARACTERS:
        return _bpe_over_characters(header)
    if name not in LLAMA_SPLITS:
        message = tr(
            "{path} names the split {split!r:.60}, which tokui does not know. Open the model's tokenizer.json instead.",
            path=header.path,
            split=name,
        )
        raise TokuiError(message)
    split = LLAMA_SPLITS[name]
    pipeline = split.pipeline
    assert pipeline.decoder is not None
    spec = {
        "pre_tokenizer": pipeline.pre_tokenizer,
        "decoder": sequence("decoders", [*_plain_decoders(header), pipeline.decoder]),
        "model": {"type": "BPE", "ignore_merges": split.ignores_merges, "vocab": header.ids, "merges": header.merges()},
    }
    return _GgufModel(spec, {}, split.adds_bos)


def _sentence_piece(header: GgufHeader) -> _GgufModel:
    entries = zip(header.texts, header.scores, header.types, strict=True)
    # Spaces are escaped after the user's symbols are found, so a symbol of escaped spaces comes only from merges.
    scores = {
        text: score
        for text, score, kind in entries
        if kind == TokenType.NORMAL or (kind == TokenType.USER_DEFINED and not text.strip(METASPACE))
    }
    model = {
        "type": "BPE",
        "unk_token": header.texts[_unknown_id(header, 0)],
        "fuse_unk": True,
        "byte_fallback": True,
        "vocab": header.ids,
        **merging_by(scores),
    }
    spec = space_pipeline(SpaceRules(adds_prefix=header.get("add_space_prefix", True)))
    return _GgufModel(spec | {"model": model}, {"unk_token": 0, "bos_token": 1, "eos_token": 2}, adds_bos=True)


def _unigram(header: GgufHeader) -> _GgufModel:
    joins_spaces = header.get("remove_extra_whitespaces", False)
    charsmap = bytes(byte & 0xFF for byte in header.get("precompiled_charsmap", []))
    spec = space_pipeline(SpaceRules(header.get("add_space_prefix", False) or joins_spaces, joins_spaces, charsmap))
    vocab = list(zip(header.texts, header.scores, strict=True))
    model = {"type": "Unigram", "unk_id": _unknown_id(header, 2), "byte_fallback": False, "vocab": vocab}
    return _GgufModel(spec | {"model": model}, {"pad_token": 0, "eos_token": 1, "unk_token": 2}, adds_eos=True)


def _as_in_vocab_txt(text: str, kind: int) -> str:
    """GGUF marks the start of a word, and vocab.txt the rest."""
    if text.startswith(METASPACE) and text != METASPACE:
        return text[1:]
    return text if kind != TokenType.NORMAL or (text[0], text[-1]) == ("[", "]") else CONTINUES + text


def _word_piece(header: GgufHeader) -> _GgufModel:
    texts = list(map(_as_in_vocab_txt, header.texts, header.types))
    vocab = {text: token for token, text in enumerate(texts)}
    if len(vocab) < len(texts):
        raise ValueError(PREFIX + "tokens")
    lowers = header.get("normalizer.lowercase", True)
    config = {"do_lower_case": lowers, "strip_accents": header.get("normalizer.strip_accents", lowers)}
    spec = word_piece_spec(vocab, config, texts[_unknown_id(header, 100)], _LONGEST_WORD)
    return _GgufModel(spec, {"pad_token": 0, "unk_token": 100, "cls_token": 101, "sep_token": 102, "mask_token": 103})


_MODELS: dict[str, Callable[[GgufHeader], _GgufModel]] = {
    "gpt2": _bpe,
    "llama": _sentence_piece,
    "bert": _word_piece,
    "t5": _unigram,
    "gemma4": _bpe_over_characters,
}


def _is_marker(text: str) -> bool:
    return len(text) > 2 and (text[0], text[-1]) in (("<", ">"), ("[", "]"))


def _texts_of(model: _GgufModel) -> list[str]:
    vocab = model.spec["model"]["vocab"]
    return list(vocab) if isinstance(vocab, dict) else [text for text, _ in vocab]


def _role_ids(header: GgufHeader, model: _GgufModel, texts: list[str]) -> dict[str, int]:
    """Some files give a role to an ordinary token, such as the comma at 11, only because llama.cpp once wanted one."""
    ids = {role: header.get(key, model.roles.get(role, -1)) for role, key in ROLE_KEYS.items()}
    if model.spec["model"]["type"] == "WordPiece":  # llama.cpp starts with the BOS, which later files call [CLS] by.
        first = ids.pop("bos_token")
        ids |= {"cls_token": first if first >= 0 else ids["cls_token"], "eos_token": -1}
    known = {role: token for role, token in ids.items() if 0 <= token < len(texts)}
    return {role: at for role, at in known.items() if header.types[at] != TokenType.NORMAL or _is_marker(texts[at])}


def _added_tokens(header: GgufHeader, texts: list[str], roles: dict[str, int]) -> list[AddedToken]:
    """GGUF cannot say which tokens swallow the spaces beside them, so llama.cpp goes by the model's name."""
    name, architecture = (str(header.metadata.get(f"general.{key}", "")).lower() for key in ("name", "architecture"))
    is_phi3 = "phi-3" in name or "phi3" in name
    has_loose_mask = any(model in f"{header.get('pre', '')} {architecture} {name}" for model in _HAS_LOOSE_MASK)
    controls = {*roles.values(), *(header.ids[text] for text in END_TOKENS if text in header.ids)}
    controls |= {token for token, kind in enumerate(header.types) if kind in (TokenType.CONTROL, TokenType.UNKNOWN)}
    own = {token for token, kind in enumerate(header.types) if kind == TokenType.USER_DEFINED}
    return [
        AddedToken(
            token,
            texts[token],
            lstrip=has_loose_mask and texts[token] in ("<mask>", "[MASK]"),
            rstrip=is_phi3 and texts[token] not in ("<unk>", "<s>", "<|endoftext|>"),
            special=token in controls,
        )
        for token in sorted(controls | own)
    ]


def _post_processor(header: GgufHeader, model: _GgufModel, roles: dict[str, str], ids: dict[str, int]) -> Json | None:
    if model.spec["model"]["type"] == "WordPiece" and {"cls_token", "sep_token"} <= roles.keys():
        ends = {end: [roles[f"{end}_token"], ids[roles[f"{end}_token"]]] for end in ("sep", "cls")}
        return {"type": "BertProcessing", **ends}
    is_gemma4 = "gemma4" in (header.get("model", ""), header.get("pre", ""))  # Its first files wrongly say false.
    first = roles.get("bos_token") if is_gemma4 or header.get("add_bos_token", model.adds_bos) else None
    last = roles.get("eos_token") if header.get("add_eos_token", model.adds_eos) else None
    return around(first, last, ids)


def _templates(metadata: Metadata) -> dict[str, str]:
    keys = (key for key in metadata if f"{key}.".startswith(f"{TEMPLATE}.") and isinstance(metadata[key], str))
    return {key[len(TEMPLATE) + 1 :] or "default": metadata[key] for key in keys}


def _model_of(header: GgufHeader) -> _GgufModel:
    model = header.get("model", "none")
    if model in ("none", "no_vocab"):
        message = tr(
            "{path} holds no tokenizer. It may be an adapter or a projector: open the model.", path=header.path
        )
        raise TokuiError(message)
    if model not in _MODELS:
        message = tr(
            "{path} holds a tokenizer of the kind {kind!r:.60}, and tokui reads {known}.",
            path=header.path,
            kind=model,
            known=", ".join(_MODELS),
        )
        raise TokuiError(message)
    return _MODELS[model](header)


def tokenizer_of(header: GgufHeader, name: str) -> Tokenizer:

    from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder

    model = _model_of(header)
    texts = _texts_of(model)
    role_ids = _role_ids(header, model, texts)
    roles = {role: texts[token] for role, token in role_ids.items()}
    spec = {
        **model.spec,
        "added_tokens": [token._asdict() for token in _added_tokens(header, texts, role_ids)],
        "post_processor": _post_processor(header, model, roles, {texts[token]: token for token in role_ids.values()}),
    }
    templates = _templates(header.metadata)
    listed = [{"name": title, "template": source} for title, source in templates.items()]
    tokenizer = Tokenizer(
        name=name,
        files=(header.path,),
        roles=roles,
        chat_template=templates.get("default"),
        config={"chat_template": listed} if templates.keys() - {"default"} else {},
        **fields_from(spec),
    )
    return tokenizer.using(HuggingFaceEncoder.from_spec(spec))


def is_from_gguf(tokenizer: Tokenizer) -> bool:
    return bool(tokenizer.files) and starts_as_gguf(tokenizer.files[0])


def models_in(folder: Path) -> list[Path]:
    """Leave out the later parts of a split model, and the projectors and statistics that lie beside models."""
    files = sorted(path for path in folder.glob("*.[gG][gG][uU][fF]") if path.is_file() and path.name[0] != ".")
    firsts = (path for path in files if first_part(path) == path or first_part(path) not in files)
    return [path for path in firsts if not any(word in path.name.lower() for word in ("mmproj", "imatrix"))]


def the_model_in(folder: Path) -> Path:
    """Several quantisations of one model have one tokenizer. Where the files differ, the user must choose."""
    paths = models_in(folder)
    if len(paths) == 1:
        return paths[0]
    chosen, chosen_keys = paths[0], None
    for path in paths:
        keys = {key: value for key, value in read_metadata(path).items() if key.startswith("tokenizer.")}
        if PREFIX + "tokens" not in keys:
            continue
        if chosen_keys is None:
            chosen, chosen_keys = path, keys
        elif keys != chosen_keys:
            message = tr(
                "{one} and {other} in {folder} hold different tokenizers. Name the file that you mean.",
                one=chosen.name,
                other=path.name,
                folder=folder,
            )
            raise TokuiError(message)
    return chosen


class GgufReader(Reader):
    main_files = ()  # They come under any name, and on the Hub with all their weights.

    def reads(self, path: Path) -> bool:
        return path.suffix.lower() == ".gguf" or starts_as_gguf(path)  # Ollama names its files by a hash.

    def read(self, path: Path, name: str, split: str | None = None) -> Tokenizer:
        first = first_part(path)
        if not first.is_file():
            raise TokuiError(
                tr("The tokenizer of a split model is in its first part, {path}, which is missing.", path=first)
            )
        header = GgufHeader(first, read_metadata(first))
        with refusing(tr("The tokenizer in {path} is damaged:", path=first)):
            return tokenizer_of(header, name)
