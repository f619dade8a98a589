"""vocab.json and merges.txt: a byte-level BPE model without its pipeline, for older tools."""

import json
from pathlib import Path
from typing import ClassVar

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.formats.config import FAMILIES, SPLITS, ConfigFiles, read_object
from tokui.formats.format import Expected, LeftOut, Mismatch, Reader, Writer, write_large_json
from tokui.formats.huggingface import assembled, refusing
from tokui.tokenizer.definition import Model, frame_of, model_spec_of, usual_roles
from tokui.tokenizer.pipeline import WORD_END, Json, byte_level
from tokui.tokenizer.spelling import from_stand_ins, in_stand_ins
from tokui.tokenizer.tokenizer import Tokenizer

VOCAB, MERGES = "vocab.json", "merges.txt"
HEADING = "#version"
"""`tokenizers` skips every line that starts so."""


def _pipeline(split: str, config: Json) -> Json:
    pipeline = SPLITS[split]
    pre_tokenizer = pipeline.pre_tokenizer
    if split == "gpt2":
        pre_tokenizer = byte_level(use_regex=True) | {"add_prefix_space": bool(config.get("add_prefix_space"))}
    return {"normalizer": pipeline.normalizer, "pre_tokenizer": pre_tokenizer, "decoder": pipeline.decoder}


def _check_enough(path: Path, merges: list[str], vocab: Json) -> None:
    """Nothing marks the end of merges.txt, and a part of it would give other ids in silence."""
    merged = sum(len(text) > 1 and not text.startswith(("<", "[")) for text in vocab)
    if len(merges) < 0.9 * merged:
        message = tr(
            "{path} seems cut short: {merges:,} merges for {tokens:,} tokens.",
            path=path,
            merges=len(merges),
            tokens=len(vocab),
        )
        raise TokuiError(message)


def _evident_split(path: Path, merges: list[str]) -> str:
    """Merges show GPT-2's split: none reaches across its words, and only it puts a space before digits."""
    import regex

    made = "\0".join(merges).replace(" ", "")
    texts = from_stand_ins(made.replace(in_stand_ins(b"\0"), "!")).decode(errors="ignore").split("\0")
    word = regex.compile(r" ?\p{L}*| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+|'[a-z]{1,2}")
    numbers = [text for text in texts if text.removeprefix(" ").isdigit()]
    most_digits = max((len(number.strip()) for number in numbers), default=0)
    has_spaced_number = any(number[0] == " " for number in numbers)
    # Other splits cut a number into threes at most, or off from the spaces before it. Only merges there would tell.
    cuts_numbers_alike = most_digits < 2 or most_digits > 3
    cuts_spaces_alike = has_spaced_number or not (numbers or any(text.isspace() for text in texts))
    if all(map(word.fullmatch, texts)) and cuts_numbers_alike and cuts_spaces_alike:
        return "gpt2"
    message = tr(
        "Nothing beside {path} names its split. Name it after a colon, as in {path}:qwen2 (or {others}).",
        path=path,
        others=", ".join(sorted(SPLITS.keys() - {"qwen2"})),
    )
    raise TokuiError(message)


class VocabMerges(Reader, Writer):
    main_files = ((VOCAB, MERGES),)
    takes_split = True
    purposes: ClassVar = {
        VOCAB: translatable("tokens and ids, for older tools"),
        MERGES: translatable("merges, for older tools"),
    }
    files = tuple(purposes)

    def reads(self, path: Path) -> bool:
        return path.name in self.files

    def read(self, path: Path, name: str, split: str | None = None) -> Tokenizer:
        folder = path.parent
        if not all((folder / file).is_file() for file in self.files):
            raise TokuiError(tr("{folder} needs both vocab.json and merges.txt.", folder=folder))
        configs, vocab = ConfigFiles(folder), read_object(folder / VOCAB)
        if in_stand_ins(b" ") not in vocab or "a" + WORD_END in vocab:
            raise TokuiError(tr("{path} is not plain byte-level BPE, so it needs its tokenizer.json.", path=path))
        split = split or (FAMILIES[configs.family].split if configs.family in FAMILIES else None)
        with refusing(tr("vocab.json and merges.txt in {folder} do not make a tokenizer:", folder=folder)):
            lines = (folder / MERGES).read_text("utf-8-sig").split("\n")
            merges = [line.strip(" ") for line in lines if line.strip(" ") and not line.startswith(HEADING)]
            _check_enough(folder / MERGES, merges, vocab)
            spec = _pipeline(split or _evident_split(path, merges), configs.config)
            spec["model"] = {"type": "BPE", "vocab": vocab, "merges": merges}
            usual = None if configs.files else usual_roles([text for text in vocab if text.startswith("<")])
            return assembled(spec, name, (folder / VOCAB, folder / MERGES), configs, usual_roles=usual)

    def suits(self, tokenizer: Tokenizer) -> bool:
        """merges.txt separates tokens by spaces, which only byte-level tokens never hold."""
        return tokenizer.model is Model.BPE and tokenizer.pipeline.is_byte_level

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        model = model_spec_of(tokenizer)
        write_large_json(folder / VOCAB, model["vocab"], indent=0)
        lines = [f"{HEADING}: 0.2", *map(" ".join, model["merges"]), ""]
        (folder / MERGES).write_text("\n".join(lines), "utf-8", newline="\n")

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        import tokenizers

        if b"\n" + HEADING.encode() in (folder / MERGES).read_bytes():
            raise LeftOut(tr("No vocab.json or merges.txt: readers would take a merge of #version for a heading."))
        empty = {"type": "BPE", "vocab": {token.content: token.id for token in tokenizer.added}, "merges": []}
        written = tokenizers.Tokenizer.from_str(json.dumps({**frame_of(tokenizer), "model": empty}))
        suffix = tokenizer.model_settings.get("end_of_word_suffix")
        options = {"end_of_word_suffix": suffix} if suffix else {}
        written.model = tokenizers.models.BPE.from_file(str(folder / VOCAB), str(folder / MERGES), **options)
        if any(written.encode(text, add_special_tokens=False).ids != ids for text, ids in expected.items()):
            raise Mismatch(tr("vocab.json and merges.txt give other ids."))
        return [tr("vocab.json and merges.txt give the same ids")]
