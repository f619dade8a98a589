"""Mistral's tekken.json: tiktoken's ranks, whose ids come after a block of special tokens."""

import base64
from dataclasses import replace
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.formats.config import ConfigFiles, read_object
from tokui.formats.format import Reader
from tokui.formats.huggingface import around, refusing
from tokui.formats.tiktoken import check_ranks, from_encoding
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.tokenizer import Tokenizer

_UNLISTED_SPECIALS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]", "[TOOL_RESULTS]"),
    *("[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]", "[PREFIX]", "[MIDDLE]"),
    *("[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)
"""Up to version 7, a file need not list its special tokens, and then has these."""
_ROLES = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}


def _specials(contents: Json, count: int) -> dict[str, int]:
    if (listed := contents.get("special_tokens")) is not None:
        names = [entry["token_str"] for entry in listed]
    elif int(contents["config"]["version"].removeprefix("v")) <= 7:
        names = list(_UNLISTED_SPECIALS)
    else:
        raise KeyError("special_tokens")
    names += [f"<SPECIAL_{token}>" for token in range(len(names), count)]
    if not len(set(names)) == len(names) == count:
        raise ValueError("special_tokens")
    return {text: token for token, text in enumerate(names)}


def _tokenizer(contents: Json, name: str, files: tuple[Path, ...]) -> Tokenizer:
    from tiktoken import Encoding

    config = contents["config"]
    first, size = config["default_num_special_tokens"], config["default_vocab_size"]
    entries = contents["vocab"][: size - first]  # The file lists more than the model has rows for.
    ranks = {base64.b64decode(entry["token_bytes"], validate=True): first + entry["rank"] for entry in entries}
    check_ranks(ranks)
    if len(ranks) != size - first or max(ranks.values()) != size - 1:
        raise ValueError("default_vocab_size")
    encoding = Encoding(
        name, pat_str=config["pattern"], mergeable_ranks=ranks, special_tokens=_specials(contents, first)
    )
    return from_encoding(encoding, name, files=files)


class Tekken(Reader):
    main_files = (("tekken.json",),)

    def reads(self, path: Path) -> bool:
        return "tekken" in path.name.lower() and path.suffix.lower() == ".json"

    def read(self, path: Path, name: str, split: str | None = None) -> Tokenizer:
        contents, configs = read_object(path), ConfigFiles(path.parent)
        with refusing(tr("{path} cannot be loaded:", path=path)):
            try:
                ranked = _tokenizer(contents, name, (path, *configs.files))
            except KeyError as key:
                raise TokuiError(tr("{path} is not a tekken.json: it lacks {key}.", path=path, key=key)) from None
        ids = {token.content: token.id for token in ranked.added}
        return replace(
            ranked,
            pipeline=replace(ranked.pipeline, post_processor=around(_ROLES["bos_token"], None, ids)),
            roles={role: text for role, text in _ROLES.items() if text in ids},
            chat_template=configs.chat_template(),
            config={**configs.carried(), "add_bos_token": True},
            model_config=configs.model_config,
            companions=configs.companions,
        ).encoding_as(ranked)
