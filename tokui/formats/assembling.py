"""The end of most readers: `tokenizers` loads what the files say, and the config files have their word."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.formats.families import FAMILIES
from tokui.formats.settings import Settings
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.spec import fields_from
from tokui.tokenizer.tokens import AddedToken
from tokui.tokenizer.value import Tokenizer

_FLAGS = AddedToken._fields[2:]


@contextmanager
def refusing(problem: str) -> Iterator[None]:
    """`tokenizers` raises a bare Exception, or a panic that is not even that."""
    try:
        yield
    except (KeyboardInterrupt, TokuiError, OSError, MemoryError):
        raise
    except BaseException as error:
        raise TokuiError(f"{problem} {error}") from None


def _check_version(spec: Json, path: Path) -> None:
    if "model" in spec and (version := spec.get("version", "1.0")) != "1.0":
        message = tr(
            "{path} is a tokenizer.json of version {version!s:.20}, and tokui reads only 1.0. "
            "Use the file as it was before a later `tokenizers` saved it.",
            path=path,
            version=version,
        )
        raise TokuiError(message)


def _add_missing(compiled: Any, settings: Settings, specials: list[str]) -> None:
    """As `transformers` does on loading."""
    import tokenizers

    known = {found.content for found in compiled.get_added_tokens_decoder().values()}
    for token in (*settings.added(specials), *(AddedToken(-1, text) for text in specials)):
        if token.content not in known:
            known.add(token.content)
            compiled.add_tokens(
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
    """The post-processor that puts these tokens around a text. tokui never applies it, but an export carries it."""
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


def _class_processor(settings: Settings, roles: dict[str, str], compiled: Any) -> Json | None:
    kind = FAMILIES[settings.family].processor if settings.family in FAMILIES else None
    if kind is None or not {"cls_token", "sep_token"} <= roles.keys():
        added = (
            roles.get(f"{end}_token") if settings.config.get(f"add_{end}_token") else None for end in ("bos", "eos")
        )
        before, after = added
        return around(before, after, {text: compiled.token_to_id(text) for text in roles.values()})
    ends = {end: [roles[f"{end}_token"], compiled.token_to_id(roles[f"{end}_token"])] for end in ("sep", "cls")}
    offsets = {"trim_offsets": True, "add_prefix_space": False} if kind == "RobertaProcessing" else {}
    return {"type": kind, **ends, **offsets}


def assembled(
    contents: str | Json,
    name: str,
    files: tuple[Path, ...],
    settings: Settings,
    *,
    usual_roles: dict[str, str] | None = None,
) -> Tokenizer:
    """`contents` are those of a tokenizer.json. Call it while `refusing`."""
    import tokenizers

    from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder

    text, spec = (contents, json.loads(contents)) if isinstance(contents, str) else (json.dumps(contents), contents)
    _check_version(spec, files[0])
    compiled = tokenizers.Tokenizer.from_str(text)
    if spec["model"].get("dropout"):  # It is noise for training a model, and would give other ids on every run.
        compiled.model.dropout = spec["model"]["dropout"] = None
    added = [found.content for found in compiled.get_added_tokens_decoder().values()]
    added += [token.content for token in settings.added(())]
    vocab = spec["model"]["vocab"]
    roles = settings.roles(vocab if isinstance(vocab, dict) else dict(vocab), added, usual_roles)
    _add_missing(compiled, settings, [*roles.values(), *settings.extra_specials()])
    if not isinstance(contents, str):  # Only a tokenizer.json states its own.
        spec.setdefault("post_processor", _class_processor(settings, roles, compiled))
    tokenizer = Tokenizer(
        name=name,
        files=(*files, *settings.files),
        roles=roles,
        chat_template=settings.chat_template(),
        config=settings.carried(),
        class_name=settings.class_name,
        model_config=settings.model_config,
        companions=settings.companions,
        batching={key: spec[key] for key in ("truncation", "padding") if spec.get(key)},
        **fields_from(_as_loaded(spec, compiled)),
    )
    return tokenizer.using(HuggingFaceEncoder(compiled))
