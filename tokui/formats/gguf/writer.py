"""tokenizer.gguf: a vocabulary with no weights, as llama.cpp loads it."""

import json
from dataclasses import replace
from pathlib import Path

from tokui.core.i18n import tr, translatable
from tokui.core.signature import MARK
from tokui.formats.format import Expected, Mismatch, Target, with_merges
from tokui.formats.gguf.header import Metadata, read_metadata
from tokui.formats.gguf.pre_tokenizers import LlamaSplit, llama_split_of
from tokui.formats.gguf.reader import PREFIX, ROLE_KEYS, TEMPLATE, GgufHeader, TokenType, tokenizer_of
from tokui.tokenizer.definition import Model, frame_of, model_spec_of
from tokui.tokenizer.tokenizer import Tokenizer

GGUF = "tokenizer.gguf"
_NFC = [{"type": "NFC"}]


def _split_of(tokenizer: Tokenizer) -> LlamaSplit:
    split = llama_split_of(tokenizer)
    assert split is not None
    return split


def _tokens(tokenizer: Tokenizer) -> tuple[list[str], list[int]]:
    """Give the text and the type of each id."""
    vocabulary, added = tokenizer.vocabulary, {token.id: token for token in tokenizer.added}
    texts, types = [], []
    for token in range(tokenizer.vocab_size):
        if token in added:
            text, kind = added[token].content, TokenType.CONTROL if added[token].special else TokenType.USER_DEFINED
        elif token in vocabulary and vocabulary.spelled(token) != f"<|unused_{token}|>":
            text, kind = vocabulary.spelled(token), TokenType.NORMAL
        else:
            text, kind = f"<|unused_{token}|>", TokenType.UNUSED
        texts.append(text)
        types.append(int(kind))
    return texts, types


def _closing_ids(tokenizer: Tokenizer) -> list[int]:
    """Give the ids that the tokenizer puts after a text."""
    import tokenizers

    frame = {**frame_of(tokenizer), "added_tokens": [], "model": {"type": "BPE", "vocab": {"a": 0}, "merges": []}}
    encoding = tokenizers.Tokenizer.from_str(json.dumps(frame)).encode("a")
    after = encoding.ids[encoding.special_tokens_mask.index(0) + 1 :]
    return after or ([_role_ids(tokenizer)["eos_token"]] if tokenizer.config.get("add_eos_token") is True else [])


def _role_ids(tokenizer: Tokenizer) -> dict[str, int]:
    """Take the tokenizer's own roles first and then the model's, as llama.cpp's converter does."""
    config = tokenizer.model_config
    nested = config["text_config"] if isinstance(config.get("text_config"), dict) else {}
    ids: dict[str, int] = {}
    for role in ("bos_token", "eos_token", "unk_token", "pad_token", "sep_token", "mask_token"):
        text = tokenizer.end_token if role == "eos_token" else tokenizer.roles.get(role)
        own = tokenizer.id_of(text) if text else None
        for token in (own, config.get(f"{role}_id"), nested.get(f"{role}_id")):
            if type(token) is int and token in tokenizer.vocabulary:
                ids.setdefault(role, token)
    return ids


def _roles(tokenizer: Tokenizer) -> Metadata:
    ids, before, after = _role_ids(tokenizer), tokenizer.opening_ids, _closing_ids(tokenizer)
    if len(before) > 1 or after not in ([], [ids["eos_token"]]):
        raise Mismatch(tr("llama.cpp can put only one token before a text, and only the end token after it."))
    # With no BOS, llama.cpp would take id 11, whatever that is.
    ids["bos_token"] = before[0] if before else ids.get("bos_token", ids["eos_token"])
    return {
        **{ROLE_KEYS[role]: token for role, token in ids.items()},
        "add_bos_token": bool(before),
        "add_eos_token": bool(after),
    }


def _templates(tokenizer: Tokenizer) -> Metadata:
    named = tokenizer.named_templates
    found: Metadata = {f"{TEMPLATE}.{name}": source for name, source in named.items()}
    if named:
        found["tokenizer.chat_templates"] = list(named)
    if tokenizer.chat_template:
        found[TEMPLATE] = tokenizer.chat_template
    return found


def _metadata(tokenizer: Tokenizer) -> Metadata:
    texts, types = _tokens(tokenizer)
    own = {
        "model": "gpt2",  # This is its name for any byte-level BPE.
        "pre": _split_of(tokenizer).name,
        "tokens": texts,
        "token_type": types,
        "merges": list(map(" ".join, model_spec_of(tokenizer)["merges"])),
        **_roles(tokenizer),
    }
    return {"general.description": MARK, **{PREFIX + key: value for key, value in own.items()}, **_templates(tokenizer)}


def _needs_whole_words(tokenizer: Tokenizer) -> bool:
    """Tell whether the tokenizer has tokens that only `ignore_merges` makes."""
    from tokui.tokenizer.pretrained import unreachable

    if not tokenizer.model_settings.get("ignore_merges"):
        return False
    merging = replace(tokenizer, model_settings={}, base=None, start=None)
    return any(merging.vocabulary.spelled(token) != f"<|unused_{token}|>" for token in unreachable(merging))


class GgufWriter(Target):
    name = "gguf"
    consumer = "llama.cpp"
    files = (GGUF,)
    is_exported = False
    remedy = translatable("Train with --preset gpt4, with or without --digits 1, or with --preset minimind.")

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        pipeline = tokenizer.pipeline
        if tokenizer.model in (Model.WORDPIECE, Model.UNIGRAM) or pipeline.spelling().metaspace:
            return tr("tokui writes GGUF only for byte-level BPE. llama.cpp's own converter may take this one.")
        if tokenizer.model not in (Model.BPE, Model.RANKS) or not pipeline.is_byte_level:
            return tr("llama.cpp misreads a tokenizer of characters, such as the default preset's.")
        if llama_split_of(tokenizer) is None or pipeline.ends_words:
            return tr("llama.cpp has only built-in splits, and tokui knows none that equals this one.")
        if pipeline.normalizing_steps not in ([], _NFC):
            return tr("llama.cpp cannot normalise text.")
        for token in tokenizer.added:
            if token.lstrip or token.rstrip or token.single_word:
                return tr("llama.cpp would not treat the spaces around {text} as this does.", text=token.content)
        if "eos_token" not in _role_ids(tokenizer):
            return tr("It has no end token, so llama.cpp would stop at id 11. `train` and `extend` add one with --eos.")
        return None

    def adapted(self, tokenizer: Tokenizer) -> Tokenizer:
        return with_merges(tokenizer)

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        from gguf import GGUFValueType, GGUFWriter

        if not (tokenizer.vocabulary.listed.merges or tokenizer.vocabulary.step):
            raise Mismatch(tr("llama.cpp cannot load a vocabulary that has no merges yet."))
        if not _split_of(tokenizer).ignores_merges and _needs_whole_words(tokenizer):
            raise Mismatch(tr("Some of its tokens come from no merge, so llama.cpp would never give them."))
        writer = GGUFWriter(folder / GGUF, "llama")  # It needs an architecture, which a vocabulary does not use.
        for key, value in _metadata(tokenizer).items():
            kind = GGUFValueType.UINT32 if type(value) is int else GGUFValueType.get_type(value)
            writer.add_key_value(key, value, kind)
        try:
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_tensors_to_file()
        finally:
            writer.close()

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        metadata = read_metadata(folder / GGUF)
        if any(metadata.get(key) != value for key, value in _metadata(tokenizer).items()):
            raise Mismatch(tr("{file} reads back changed.", file=GGUF))
        if len(set(metadata[PREFIX + "tokens"])) < tokenizer.vocab_size:
            raise Mismatch(tr("Two of its tokens are spelled alike, which llama.cpp does not allow."))
        written, normalized = tokenizer_of(GgufHeader(folder / GGUF, metadata), GGUF), tokenizer.pipeline.normalizing()
        for text, ids in expected.items():
            if written.encode(normalized(text)) != ids:
                raise Mismatch(tr("llama.cpp would give other ids for {text!r:.60}.", text=text))
        checked = tr(
            "tokenizer.gguf, with the split {split}, gives tokui's ids on {count:,} texts",
            split=_split_of(tokenizer).name,
            count=len(expected),
        )
        return [checked]

    def advice(self, tokenizer: Tokenizer) -> list[str]:
        step = tr(
            "tokenizer.gguf has no weights. If llama.cpp's convert_hf_to_gguf.py does not recognise your model's "
            'tokenizer, it prints a hash, chkhsh. Add a case to its get_vocab_base_pre that gives "{split}" for that '
            "hash; later versions keep that function in conversion/base.py.",
            split=_split_of(tokenizer).name,
        )
        lines = [step]
        if tokenizer.pipeline.normalizing_steps:
            lines.append(tr("llama.cpp does not normalise, so the ids are the same only for text that is in NFC."))
        return lines
