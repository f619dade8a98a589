"""SentencePiece's .model files, turned into the same tokenizer for `tokenizers`."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.formats.config import ConfigFiles
from tokui.formats.format import LFS_POINTER, Reader
from tokui.formats.huggingface import around, assembled, refusing
from tokui.tokenizer.pipeline import Json, Pipeline, replace_step, sequence, split_step
from tokui.tokenizer.scores import merging_by
from tokui.tokenizer.spelling import METASPACE
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import AddedToken

_KEEP_THE_IDS = (
    *("", "llama", "codellama", "mistral", "mixtral", "gemma", "gemma2", "phi3", "t5", "mt5", "pretrained"),
    *("baichuan", "internlm", "internlm2", "internlm3", "yi", "orion", "minicpm"),
)
"""These families number tokens as the file does. Those from fairseq, such as XLM-R, shift them."""
_HIDING = "\ufdd0"  # Unicode keeps it for programs' own use, so no text holds it.
_RANKS_START = re.compile(rb"[A-Za-z0-9+/]+=* \d+\r?\n")
_MODEL_START = re.compile(rb"\n.\n", re.DOTALL)


def _is_whole(proto: Any) -> bool:
    """The settings follow the pieces, so a file that is cut short lacks them."""
    texts = [piece.piece for piece in proto.pieces]
    are_distinct = len({text for text in texts if text and isinstance(text, str)}) == len(texts)
    unknowns = sum(piece.type == piece.UNKNOWN for piece in proto.pieces)
    return proto.HasField("normalizer_spec") and are_distinct and unknowns == 1


def _parsed(path: Path) -> Any:
    from google.protobuf.message import DecodeError

    from tokui.formats.sentencepiece_schema import ModelProto

    data = path.read_bytes()
    try:
        proto = ModelProto.FromString(data)
    except DecodeError:
        proto = None
    if proto is not None and _is_whole(proto):
        return proto
    if _RANKS_START.match(data):
        message = tr("{path} holds tiktoken's ranks, as Llama 3's does. Name its split: {path}:llama3", path=path)
    elif data.startswith(LFS_POINTER):
        message = tr("{path} only points to the real file. Fetch that with `git lfs pull`.", path=path)
    elif not data or _MODEL_START.match(data):
        message = tr(
            "{path} is a SentencePiece model that is cut short or damaged. Download or copy it again.", path=path
        )
    else:
        message = tr("{path} is not a SentencePiece model.", path=path)
    raise TokuiError(message)


def _model(proto: Any, has_whole_pieces: bool) -> Json | None:
    trainer, pieces = proto.trainer_spec, proto.pieces
    if trainer.model_type == trainer.UNIGRAM:
        own = {pieces[0].UNUSED: -1e3, pieces[0].USER_DEFINED: -0.125}  # A run of symbols is cut into the fewest.
        vocab = [[piece.piece, own.get(piece.type, piece.score)] for piece in pieces]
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
        **merging_by({piece.piece: piece.score for piece in pieces if piece.type == piece.NORMAL}),
    }


def _replacing_text(text: str, content: str) -> Json:
    return {"type": "Replace", "pattern": {"String": text}, "content": content}


class SpaceRules(NamedTuple):
    adds_prefix: bool
    joins_spaces: bool = False
    charsmap: bytes = b""
    prefixes_only_first: bool = False
    """No space follows a special token."""


def _normalizers(rules: SpaceRules, symbols: Sequence[str]) -> list[Json]:
    """The user's symbols are never normalised, so each that would be hides behind other characters meanwhile."""
    steps: list[Json] = []
    if rules.charsmap:
        steps.append({"type": "Precompiled", "precompiled_charsmap": base64.b64encode(rules.charsmap).decode()})
    normalized = Pipeline(sequence("normalizers", steps)).normalizing()
    changed = [text for text in symbols if normalized(text) != text]
    if rules.joins_spaces:
        steps.append(replace_step(r"\A +| +\z|(?<= ) +", ""))
    hidden = {text: _HIDING + chr(0x100000 + number) for number, text in enumerate(changed)}
    before = [_replacing_text(text, disguise) for text, disguise in hidden.items()]
    return [*before, *steps, *(_replacing_text(disguise, text) for text, disguise in hidden.items())]


def space_pipeline(rules: SpaceRules, symbols: Sequence[str] = (), splits: Sequence[Json] = ()) -> Json:
    """Give the steps around a model that writes a space as ▁. `symbols` are the user's, longest first."""
    normalizers, splits = _normalizers(rules, symbols), list(splits)
    decoders = [_replacing_text(METASPACE, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    if rules.adds_prefix:
        decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    if rules.adds_prefix and rules.prefixes_only_first:
        splits.insert(0, {"type": "Metaspace", "replacement": METASPACE, "prepend_scheme": "first", "split": False})
    else:
        normalizers += [{"type": "Prepend", "prepend": METASPACE}] if rules.adds_prefix else []
        normalizers.append(_replacing_text(" ", METASPACE))
    return {
        "normalizer": sequence("normalizers", normalizers),
        "pre_tokenizer": sequence("pretokenizers", splits),
        "decoder": sequence("decoders", decoders),
    }


def _pipeline(proto: Any, config: Json, whole_pieces: list[str]) -> Json:
    stated, trainer = proto.normalizer_spec, proto.trainer_spec
    rules = SpaceRules(
        adds_prefix=stated.add_dummy_prefix and config.get("add_prefix_space") is not False,
        joins_spaces=stated.remove_extra_whitespaces,
        charsmap=stated.precompiled_charsmap,
        prefixes_only_first=config.get("legacy") is False,
    )
    splits = []
    if trainer.byte_fallback and trainer.model_type == trainer.UNIGRAM:  # It would take the text `<0x41>` for a byte.
        splits.append(split_step("<(?=0x[0-9A-F]{2}>)") | {"behavior": "MergedWithPrevious"})
    symbols = sorted(whole_pieces, key=len, reverse=True)
    if choice := "|".join(map(re.escape, symbols)):
        splits.append(split_step(f"(?:{choice})+" if trainer.model_type == trainer.UNIGRAM else choice))
    return space_pipeline(rules, symbols, splits)


def _roles(proto: Any) -> dict[str, str]:
    ids = {f"{role}_token": getattr(proto.trainer_spec, f"{role}_id") for role in ("bos", "eos", "unk", "pad")}
    return {role: proto.pieces[token].piece for role, token in ids.items() if 0 <= token < len(proto.pieces)}


def _spec(path: Path, proto: Any, configs: ConfigFiles) -> Json:
    pieces, config = proto.pieces, configs.config
    whole_pieces = [piece.piece for piece in pieces if piece.type == piece.USER_DEFINED]
    model = _model(proto, bool(whole_pieces))
    if model is None or proto.trainer_spec.treat_whitespace_as_suffix:
        raise TokuiError(tr("{path} is neither BPE nor Unigram with the space before a word.", path=path))
    specials = {
        piece.piece: token for token, piece in enumerate(pieces) if piece.type in (piece.CONTROL, piece.UNKNOWN)
    }
    roles = configs.roles(specials, (), _roles(proto))
    # A model with no config is taken as Llama and Mistral ship theirs, and their code starts each text with BOS.
    starts_with_bos = config.get("add_bos_token", configs.family == "llama" or not configs.family)
    first = roles.get("bos_token") if starts_with_bos else None
    last = roles.get("eos_token") if config.get("add_eos_token", configs.family == "t5") else None
    return {
        **_pipeline(proto, config, whole_pieces),
        "added_tokens": [AddedToken(token, text)._asdict() for text, token in specials.items()],
        "post_processor": around(first, last, specials),
        "model": model,
    }


def _keeps_the_ids(proto: Any, configs: ConfigFiles) -> bool:
    """For a class that tokui does not know, the ids that its config lists may show that it keeps the file's."""
    if configs.family in _KEEP_THE_IDS:
        return True
    ids = {piece.piece: token for token, piece in enumerate(proto.pieces)}
    listed = [token for token in configs.added(()) if token.content in ids]
    changes_text = configs.config.get("do_lower_case") or configs.config.get("remove_space")
    return bool(listed) and all(ids[token.content] == token.id for token in listed) and not changes_text


class SentencePiece(Reader):
    main_files = (("tokenizer.model",), ("spiece.model",), ("sentencepiece.bpe.model",))

    def reads(self, path: Path) -> bool:
        return ".model" in map(str.lower, path.suffixes)  # Mistral has tokenizer.model.v3.

    def read(self, path: Path, name: str, split: str | None = None) -> Tokenizer:
        proto, configs = _parsed(path), ConfigFiles(path.parent)
        if not _keeps_the_ids(proto, configs):
            message = tr(
                "A model of the kind {kind} may number the tokens of {path} otherwise. Open its tokenizer.json, "
                "or copy the file to a folder of its own for SentencePiece's ids.",
                path=path,
                kind=configs.class_name or configs.family,
            )
            raise TokuiError(message)
        with refusing(tr("{path} cannot be loaded:", path=path)):
            return assembled(_spec(path, proto, configs), name, (path,), configs, usual_roles=_roles(proto))
