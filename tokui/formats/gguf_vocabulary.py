"""tokenizer.gguf: a vocabulary with no weights, as llama.cpp loads it."""

import io
import json
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokui.core.filenames import GGUF, MARK
from tokui.core.messages import tr, translatable
from tokui.formats.format import Expected, Mismatch, Target, with_merges
from tokui.formats.llama_splits import LLAMA_SPLITS, LlamaSplit, llama_split_of
from tokui.tokenizer.definition import Model
from tokui.tokenizer.listing import Listing
from tokui.tokenizer.reach import unreachable
from tokui.tokenizer.spec import frame_of, model_spec_of
from tokui.tokenizer.tokens import AddedToken
from tokui.tokenizer.value import Tokenizer
from tokui.tokenizer.vocabulary import Vocabulary

_NFC = [{"type": "NFC"}]
Metadata = dict[str, Any]


def _split_of(tokenizer: Tokenizer) -> LlamaSplit:
    split = llama_split_of(tokenizer)
    assert split is not None
    return split


def _tokens(tokenizer: Tokenizer) -> tuple[list[str], list[int]]:
    """The text and the type of each id."""
    from gguf import TokenType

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


def _ids_around(tokenizer: Tokenizer) -> tuple[list[int], list[int]]:
    """What its post-processor puts before a text, and after."""
    import tokenizers

    frame = {**frame_of(tokenizer), "added_tokens": [], "model": {"type": "BPE", "vocab": {"a": 0}, "merges": []}}
    encoding = tokenizers.Tokenizer.from_str(json.dumps(frame)).encode("a")
    place = encoding.special_tokens_mask.index(0)
    return encoding.ids[:place], encoding.ids[place + 1 :]


def _roles(tokenizer: Tokenizer, texts: list[str]) -> Metadata:
    from gguf import Keys

    keys = {
        "bos_token": Keys.Tokenizer.BOS_ID,
        "eos_token": Keys.Tokenizer.EOS_ID,
        "unk_token": Keys.Tokenizer.UNK_ID,
        "pad_token": Keys.Tokenizer.PAD_ID,
        "sep_token": Keys.Tokenizer.SEP_ID,
        "mask_token": Keys.Tokenizer.MASK_ID,
    }
    ids = {role: texts.index(text) for role, text in tokenizer.roles.items() if role in keys and text in texts}
    if "eos_token" in ids:
        ids.setdefault("bos_token", ids["eos_token"])  # Or llama.cpp would take id 11, whatever that is.
    before, after = _ids_around(tokenizer)
    return {
        **{keys[role]: token for role, token in ids.items()},
        Keys.Tokenizer.ADD_BOS: before == [ids.get("bos_token")],
        Keys.Tokenizer.ADD_EOS: after == [ids.get("eos_token")],
    }


def _metadata(tokenizer: Tokenizer) -> Metadata:
    from gguf import Keys

    texts, types = _tokens(tokenizer)
    template = {Keys.Tokenizer.CHAT_TEMPLATE: tokenizer.chat_template} if tokenizer.chat_template else {}
    return {
        Keys.General.DESCRIPTION: MARK,
        Keys.Tokenizer.MODEL: "gpt2",  # Its name for any byte-level BPE.
        Keys.Tokenizer.PRE: _split_of(tokenizer).name,
        Keys.Tokenizer.LIST: texts,
        Keys.Tokenizer.TOKEN_TYPE: types,
        Keys.Tokenizer.MERGES: list(map(" ".join, model_spec_of(tokenizer)["merges"])),
        **_roles(tokenizer, texts),
        **template,
    }


def _read_metadata(path: Path) -> Metadata:
    """Only the types that are written here. `GGUFReader` makes arrays for each token, and takes ten times as long."""
    from gguf import GGUFValueType

    file = io.BytesIO(path.read_bytes())
    layouts = {GGUFValueType.UINT32: "<I", GGUFValueType.INT32: "<i", GGUFValueType.BOOL: "<?"}

    def number(layout: str) -> int:
        return struct.unpack(layout, file.read(struct.calcsize(layout)))[0]

    def value(kind: int) -> Any:
        if kind == GGUFValueType.STRING:
            return file.read(number("<Q")).decode()
        if kind == GGUFValueType.ARRAY:
            item_kind, length = number("<I"), number("<Q")
            return [value(item_kind) for _ in range(length)]
        return number(layouts[GGUFValueType(kind)])

    file.seek(16)  # Past the magic, the version and the number of tensors.
    return {value(GGUFValueType.STRING): value(number("<I")) for _ in range(number("<Q"))}


def _as_llama_cpp_sees(metadata: Metadata) -> Tokenizer:
    from gguf import Keys, TokenType

    split, texts = LLAMA_SPLITS[metadata[Keys.Tokenizer.PRE]], metadata[Keys.Tokenizer.LIST]
    added = tuple(
        AddedToken(token, texts[token], special=kind == TokenType.CONTROL)
        for token, kind in enumerate(metadata[Keys.Tokenizer.TOKEN_TYPE])
        if kind in (TokenType.CONTROL, TokenType.USER_DEFINED)
    )
    listed = Listing(dict(enumerate(texts)), split.pipeline.spelling(), added, metadata[Keys.Tokenizer.MERGES])
    return Tokenizer(
        name=GGUF,
        model=Model.BPE,
        model_settings={"ignore_merges": split.ignores_merges},
        pipeline=split.pipeline,
        vocabulary=Vocabulary.of(listed),
    )


def _needs_whole_pieces(tokenizer: Tokenizer) -> bool:
    """Whether it has tokens that only `ignore_merges` makes."""
    if not tokenizer.model_settings.get("ignore_merges"):
        return False
    merging = replace(tokenizer, model_settings={}, base=None, start=None)
    return any(merging.vocabulary.spelled(token) != f"<|unused_{token}|>" for token in unreachable(merging))


class GgufVocabulary(Target):
    name = "gguf"
    consumer = "llama.cpp"
    files = (GGUF,)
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
        return None

    def adapted(self, tokenizer: Tokenizer) -> Tokenizer:
        return with_merges(tokenizer)

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        from gguf import GGUFValueType, GGUFWriter

        if not (tokenizer.vocabulary.listed.merges or tokenizer.vocabulary.step):
            raise Mismatch(tr("llama.cpp cannot load a vocabulary that has no merges yet."))
        if not _split_of(tokenizer).ignores_merges and _needs_whole_pieces(tokenizer):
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
        from gguf import Keys

        metadata = _read_metadata(folder / GGUF)
        if any(metadata.get(key) != value for key, value in _metadata(tokenizer).items()):
            raise Mismatch(tr("{file} reads back changed.", file=GGUF))
        if len(set(metadata[Keys.Tokenizer.LIST])) < tokenizer.vocab_size:
            raise Mismatch(tr("Two of its tokens are spelled alike, which llama.cpp does not allow."))
        written, normalized = _as_llama_cpp_sees(metadata), tokenizer.pipeline.normalizing()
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
        if "eos_token" not in tokenizer.roles:
            lines.append(tr("It has no end token, so llama.cpp will take id 11 for one. Train with --eos to name one."))
        return lines
