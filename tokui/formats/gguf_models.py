"""The kinds of tokenizer that a GGUF holds, each as the tokenizer.json that does what llama.cpp does."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.formats.gguf_header import Metadata
from tokui.formats.llama_splits import LLAMA_SPLITS
from tokui.formats.sentence_piece import SpaceRules, space_pipeline
from tokui.formats.word_list import word_piece_spec
from tokui.tokenizer.pipeline import Json, isolating, replacing, sequence
from tokui.tokenizer.scores import merging_by
from tokui.tokenizer.spelling import CONTINUES, METASPACE, from_stand_ins, in_stand_ins, is_in_stand_ins

PREFIX = "tokenizer.ggml."
LONGEST_WORD = 1000  # llama.cpp has no limit, but the time that `tokenizers` takes grows with the cube of the length.
_NEVER_IN_UTF8 = frozenset([0xC0, 0xC1, *range(0xF5, 0x100)])
_OVER_CHARACTERS = ("gemma4", "sarvam-moe")


class TokenType(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


class Header:
    """The keys on the tokenizer. A wrong type or length raises `ValueError`, with the key."""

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
        """Of two alike the first counts. `tokenizers` refuses one that is not of tokens, and llama.cpp does not."""
        if not (listed := self._list("merges", (str,), [])):
            raise ValueError(PREFIX + "merges")
        ids = self.ids
        pairs = ((merge[:cut], merge[cut + 1 :]) for merge in dict.fromkeys(listed) if (cut := merge.find(" ", 1)) > 0)
        return [(left, right) for left, right in pairs if left in ids and right in ids and left + right in ids]


class Kind(NamedTuple):
    spec: Json
    """All but the added tokens and the post-processor."""
    roles: dict[str, int]
    """The ids that llama.cpp takes where the file names none."""
    adds_bos: bool = False
    adds_eos: bool = False


def _unknown_id(header: Header, default: int) -> int:
    token = header.get("unknown_token_id", default)
    return token if 0 <= token < len(header.texts) else default


def _plain_decoders(header: Header) -> list[Json]:
    """DeepSeek added `ü` as a token, which a byte-level decoder would take for the stand-in of a byte."""
    added = (text for text, kind in zip(header.texts, header.types, strict=True) if kind == TokenType.USER_DEFINED)
    mistaken = (text for text in added if is_in_stand_ins(text) and _NEVER_IN_UTF8.intersection(from_stand_ins(text)))
    return [replacing(rf"\A{re.escape(text)}\z", in_stand_ins(text.encode())) for text in mistaken]


def _bpe_over_characters(header: Header) -> Kind:
    spec = space_pipeline(SpaceRules(adds_prefix=False)) | {"pre_tokenizer": isolating(r"\n+")}
    model = {"type": "BPE", "byte_fallback": True, "vocab": header.ids, "merges": header.merges()}
    return Kind(spec | {"model": model}, {})


def _bpe(header: Header) -> Kind:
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
    return Kind(spec, {}, split.adds_bos)


def _sentence_piece(header: Header) -> Kind:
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
    return Kind(spec | {"model": model}, {"unk_token": 0, "bos_token": 1, "eos_token": 2}, adds_bos=True)


def _unigram(header: Header) -> Kind:
    joins_spaces = header.get("remove_extra_whitespaces", False)
    charsmap = bytes(byte & 0xFF for byte in header.get("precompiled_charsmap", []))
    spec = space_pipeline(SpaceRules(header.get("add_space_prefix", False) or joins_spaces, joins_spaces, charsmap))
    vocab = list(zip(header.texts, header.scores, strict=True))
    model = {"type": "Unigram", "unk_id": _unknown_id(header, 2), "byte_fallback": False, "vocab": vocab}
    return Kind(spec | {"model": model}, {"pad_token": 0, "eos_token": 1, "unk_token": 2}, adds_eos=True)


def _as_in_vocab_txt(text: str, kind: int) -> str:
    """GGUF marks the start of a word, and vocab.txt the rest."""
    if text.startswith(METASPACE) and text != METASPACE:
        return text[1:]
    return text if kind != TokenType.NORMAL or (text[0], text[-1]) == ("[", "]") else CONTINUES + text


def _word_piece(header: Header) -> Kind:
    texts = list(map(_as_in_vocab_txt, header.texts, header.types))
    vocab = {text: token for token, text in enumerate(texts)}
    if len(vocab) < len(texts):
        raise ValueError(PREFIX + "tokens")
    lowers = header.get("normalizer.lowercase", True)
    config = {"do_lower_case": lowers, "strip_accents": header.get("normalizer.strip_accents", lowers)}
    spec = word_piece_spec(vocab, config, texts[_unknown_id(header, 100)], LONGEST_WORD)
    return Kind(spec, {"pad_token": 0, "unk_token": 100, "cls_token": 101, "sep_token": 102, "mask_token": 103})


KINDS: dict[str, Callable[[Header], Kind]] = {
    "gpt2": _bpe,
    "llama": _sentence_piece,
    "bert": _word_piece,
    "t5": _unigram,
    "gemma4": _bpe_over_characters,
}
