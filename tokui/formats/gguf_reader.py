"""The tokenizer of any GGUF file, from its header alone."""

import json
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.formats.assembling import around, refusing
from tokui.formats.format import Reader
from tokui.formats.gguf_header import Metadata, first_part, read_metadata, starts_as_gguf
from tokui.formats.gguf_models import KINDS, PREFIX, Header, Kind, TokenType
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.spec import fields_from
from tokui.tokenizer.tokens import AddedToken
from tokui.tokenizer.value import Tokenizer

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
_ENDS = (
    *("<|endoftext|>", "<|end_of_text|>", "<|im_end|>", "<|end|>", "<|eot_id|>", "<|eom_id|>", "<|return|>"),
    *("<|call|>", "<end_of_turn>", "<end_of_utterance>", "<｜end▁of▁sentence｜>", "<EOT>", "[EOT]"),
)
"""llama.cpp makes these control tokens, whatever the file says."""
_HAS_LOOSE_MASK = ("nomic-bert-moe", "jina-bert-v3", "jina-v2-de", "jina-v2-es", "jina-v2-code", "modern-bert")


def _is_marker(text: str) -> bool:
    return len(text) > 2 and (text[0], text[-1]) in (("<", ">"), ("[", "]"))


def _texts_of(kind: Kind) -> list[str]:
    vocab = kind.spec["model"]["vocab"]
    return list(vocab) if isinstance(vocab, dict) else [text for text, _ in vocab]


def _role_ids(header: Header, kind: Kind, texts: list[str]) -> dict[str, int]:
    """Some files give a role to an ordinary token, such as the comma at 11, only because llama.cpp once wanted one."""
    ids = {role: header.get(key, kind.roles.get(role, -1)) for role, key in ROLE_KEYS.items()}
    if kind.spec["model"]["type"] == "WordPiece":  # llama.cpp starts with the BOS, which later files call [CLS] by.
        first = ids.pop("bos_token")
        ids |= {"cls_token": first if first >= 0 else ids["cls_token"], "eos_token": -1}
    known = {role: token for role, token in ids.items() if 0 <= token < len(texts)}
    return {role: at for role, at in known.items() if header.types[at] != TokenType.NORMAL or _is_marker(texts[at])}


def _added_tokens(header: Header, texts: list[str], roles: dict[str, int]) -> list[AddedToken]:
    """GGUF cannot say which tokens swallow the spaces beside them, so llama.cpp goes by the model's name."""
    name, architecture = (str(header.metadata.get(f"general.{key}", "")).lower() for key in ("name", "architecture"))
    is_phi3 = "phi-3" in name or "phi3" in name
    has_loose_mask = any(model in f"{header.get('pre', '')} {architecture} {name}" for model in _HAS_LOOSE_MASK)
    controls = {*roles.values(), *(header.ids[text] for text in _ENDS if text in header.ids)}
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


def _post_processor(header: Header, kind: Kind, roles: dict[str, str], ids: dict[str, int]) -> Json | None:
    if kind.spec["model"]["type"] == "WordPiece" and {"cls_token", "sep_token"} <= roles.keys():
        ends = {end: [roles[f"{end}_token"], ids[roles[f"{end}_token"]]] for end in ("sep", "cls")}
        return {"type": "BertProcessing", **ends}
    is_gemma4 = "gemma4" in (header.get("model", ""), header.get("pre", ""))  # Its first files wrongly say false.
    first = roles.get("bos_token") if is_gemma4 or header.get("add_bos_token", kind.adds_bos) else None
    last = roles.get("eos_token") if header.get("add_eos_token", kind.adds_eos) else None
    return around(first, last, ids)


def _templates(metadata: Metadata) -> dict[str, str]:
    keys = (key for key in metadata if f"{key}.".startswith(f"{TEMPLATE}.") and isinstance(metadata[key], str))
    return {key[len(TEMPLATE) + 1 :] or "default": metadata[key] for key in keys}


def _kind_of(header: Header) -> Kind:
    model = header.get("model", "none")
    if model in ("none", "no_vocab"):
        message = tr(
            "{path} holds no tokenizer. It may be an adapter or a projector: open the model.", path=header.path
        )
        raise TokuiError(message)
    if model not in KINDS:
        message = tr(
            "{path} holds a tokenizer of the kind {kind!r:.60}, and tokui reads {known}.",
            path=header.path,
            kind=model,
            known=", ".join(KINDS),
        )
        raise TokuiError(message)
    return KINDS[model](header)


def tokenizer_of(header: Header, name: str) -> Tokenizer:
    import tokenizers

    from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder

    kind = _kind_of(header)
    texts = _texts_of(kind)
    role_ids = _role_ids(header, kind, texts)
    roles = {role: texts[token] for role, token in role_ids.items()}
    spec = {
        **kind.spec,
        "added_tokens": [token._asdict() for token in _added_tokens(header, texts, role_ids)],
        "post_processor": _post_processor(header, kind, roles, {texts[token]: token for token in role_ids.values()}),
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
    return tokenizer.using(HuggingFaceEncoder(tokenizers.Tokenizer.from_str(json.dumps(spec))))


def models_in(folder: Path) -> list[Path]:
    """Not the later parts of a split model, nor the projectors and statistics that lie beside models."""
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
        header = Header(first, read_metadata(first))
        with refusing(tr("The tokenizer in {path} is damaged:", path=first)):
            return tokenizer_of(header, name)
