"""SentencePiece's .model files, turned into the same tokenizer for `tokenizers`."""

import base64
import re
from pathlib import Path
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.formats.assembling import around, assembled, refusing
from tokui.formats.format import Reader
from tokui.formats.settings import Settings
from tokui.tokenizer.pipeline import Json, isolating, replacing, sequence
from tokui.tokenizer.spelling import METASPACE
from tokui.tokenizer.tokens import AddedToken
from tokui.tokenizer.value import Tokenizer

_KEEP_THE_IDS = ("", "llama", "codellama", "mistral", "mixtral", "gemma", "phi3", "t5", "pretrained")
"""Families that number tokens as the file does. Those from fairseq, such as XLM-R, shift them."""


def _is_whole(proto: Any) -> bool:
    """The settings follow the pieces, so a file that is cut short lacks them."""
    texts = [piece.piece for piece in proto.pieces]
    are_distinct = len({text for text in texts if text and isinstance(text, str)}) == len(texts)
    unknowns = sum(piece.type == piece.UNKNOWN for piece in proto.pieces)
    return proto.HasField("normalizer_spec") and are_distinct and unknowns == 1


def _parsed(path: Path) -> Any:
    from google.protobuf.message import DecodeError

    from tokui.formats.sentence_piece_schema import ModelProto

    try:
        proto = ModelProto.FromString(path.read_bytes())
    except DecodeError:
        proto = None
    if proto is None or not _is_whole(proto):
        message = tr(
            "{path} is not a SentencePiece model. If it holds tiktoken's ranks, as Llama 3's does, "
            "name its split: {path}:llama3",
            path=path,
        )
        raise TokuiError(message)
    return proto


def _merges(scores: dict[str, float]) -> list[tuple[str, str]]:
    """SentencePiece joins the neighbours that spell the best token, and among equals goes on from the left."""
    splits = [(text[:cut], text[cut:]) for text in scores for cut in range(1, len(text))]
    possible = [(left, right) for left, right in splits if left in scores and right in scores]
    return sorted(possible, key=lambda pair: (-scores[pair[0] + pair[1]], -len(pair[0]), -len(pair[1])))


def _model(proto: Any, has_whole_pieces: bool) -> Json | None:
    trainer, pieces = proto.trainer_spec, proto.pieces
    if trainer.model_type == trainer.UNIGRAM:
        vocab = [[piece.piece, -1e3 if piece.type == piece.UNUSED else piece.score] for piece in pieces]
        return {"type": "Unigram", "unk_id": trainer.unk_id, "byte_fallback": trainer.byte_fallback, "vocab": vocab}
    if trainer.model_type != trainer.BPE:
        return None
    return {
        "type": "BPE",
        "unk_token": pieces[trainer.unk_id].piece,
        "fuse_unk": True,
        "byte_fallback": trainer.byte_fallback,
        "ignore_merges": has_whole_pieces,
        "vocab": {piece.piece: token for token, piece in enumerate(pieces)},
        "merges": _merges({piece.piece: piece.score for piece in pieces if piece.type == piece.NORMAL}),
    }


def _replacing_text(text: str, content: str) -> Json:
    return {"type": "Replace", "pattern": {"String": text}, "content": content}


def _pipeline(proto: Any, config: Json, whole_pieces: list[str]) -> Json:
    rules, trainer = proto.normalizer_spec, proto.trainer_spec
    normalizers: list[Json] = []
    splits: list[Json] = []
    decoders = [_replacing_text(METASPACE, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    if rules.precompiled_charsmap:
        charsmap = base64.b64encode(rules.precompiled_charsmap).decode()
        normalizers.append({"type": "Precompiled", "precompiled_charsmap": charsmap})
    if rules.remove_extra_whitespaces:
        normalizers.append(replacing(r"\A +| +\z|(?<= ) +", ""))
    if rules.add_dummy_prefix and config.get("add_prefix_space") is not False:
        decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
        if config.get("legacy") is False:  # Then no space follows a special token.
            splits.append({"type": "Metaspace", "replacement": METASPACE, "prepend_scheme": "first", "split": False})
        else:
            normalizers.append({"type": "Prepend", "prepend": METASPACE})
    if not splits:
        normalizers.append(_replacing_text(" ", METASPACE))
    if trainer.byte_fallback and trainer.model_type == trainer.UNIGRAM:  # It would take the text `<0x41>` for a byte.
        splits.append(isolating("<(?=0x[0-9A-F]{2}>)") | {"behavior": "MergedWithPrevious"})
    if whole_pieces:
        splits.append(isolating("|".join(map(re.escape, sorted(whole_pieces, key=len, reverse=True)))))
    return {
        "normalizer": sequence("normalizers", normalizers),
        "pre_tokenizer": sequence("pretokenizers", splits),
        "decoder": sequence("decoders", decoders),
    }


def _roles(proto: Any) -> dict[str, str]:
    ids = {f"{role}_token": getattr(proto.trainer_spec, f"{role}_id") for role in ("bos", "eos", "unk", "pad")}
    return {role: proto.pieces[token].piece for role, token in ids.items() if 0 <= token < len(proto.pieces)}


def _spec(path: Path, proto: Any, settings: Settings) -> Json:
    pieces, config = proto.pieces, settings.config
    whole_pieces = [piece.piece for piece in pieces if piece.type == piece.USER_DEFINED]
    model = _model(proto, bool(whole_pieces))
    if model is None or proto.trainer_spec.treat_whitespace_as_suffix:
        raise TokuiError(tr("{path} is neither BPE nor Unigram with the space before a word.", path=path))
    specials = {
        piece.piece: token for token, piece in enumerate(pieces) if piece.type in (piece.CONTROL, piece.UNKNOWN)
    }
    roles = settings.roles(specials, (), _roles(proto))
    # A model with no config is taken as Llama and Mistral ship theirs, and their code starts each text with BOS.
    starts_with_bos = config.get("add_bos_token", settings.family == "llama" or not settings.family)
    first = roles.get("bos_token") if starts_with_bos else None
    last = roles.get("eos_token") if config.get("add_eos_token", settings.family == "t5") else None
    return {
        **_pipeline(proto, config, whole_pieces),
        "added_tokens": [AddedToken(token, text)._asdict() for text, token in specials.items()],
        "post_processor": around(first, last, specials),
        "model": model,
    }


class SentencePiece(Reader):
    main_files = (("tokenizer.model",), ("spiece.model",), ("sentencepiece.bpe.model",))

    def reads(self, path: Path) -> bool:
        return ".model" in map(str.lower, path.suffixes)  # Mistral has tokenizer.model.v3.

    def read(self, path: Path, name: str, split: str | None = None) -> Tokenizer:
        proto, settings = _parsed(path), Settings(path.parent)
        warnings = []
        if settings.family not in _KEEP_THE_IDS:
            shifted = tr(
                "These are SentencePiece's own ids for {path}. A model of the kind {kind} may number them otherwise.",
                path=path,
                kind=settings.class_name or settings.family,
            )
            warnings.append(shifted)
        with refusing(tr("{path} cannot be loaded:", path=path)):
            spec = _spec(path, proto, settings)
            return assembled(spec, name, (path,), settings, usual_roles=_roles(proto), warnings=tuple(warnings))
