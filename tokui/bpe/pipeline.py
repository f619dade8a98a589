"""The steps before and after BPE, as tokenizer.json states them. Training and encoding both follow these."""

from typing import Any

from tokui.recipe import WORD_END, Recipe

Json = dict[str, Any]

PATTERNS = {
    "words": r" ?[\p{L}\p{M}]+|\p{N}{1,3}|\s*[\r\n]|\s+(?= [\p{L}\p{M}])|\s+|\S",
    "gpt2": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    # Not cl100k's own text: Hugging Face reads its possessive {1,3}+ as any number of digits.
    "gpt4": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+",
}

# Byte-level files spell each byte as a printable stand-in, and number the bytes in the stand-ins' order.
_PRINTABLE = (*range(33, 127), *range(161, 173), *range(174, 256))
BYTE_ORDER = (*_PRINTABLE, *(byte for byte in range(256) if byte not in _PRINTABLE))
STAND_INS = dict(zip(BYTE_ORDER, (*_PRINTABLE, *range(256, 512)), strict=False))
BYTES_OF_STAND_INS = {stand_in: byte for byte, stand_in in STAND_INS.items()}


def in_stand_ins(data: bytes) -> str:
    return data.decode("latin-1").translate(STAND_INS)


def _byte_level(use_regex: bool) -> Json:
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": use_regex}


def _replace(regex: str, content: str) -> Json:
    return {"type": "Replace", "pattern": {"Regex": regex}, "content": content}


def _sequence(key: str, steps: list[Json]) -> Json | None:
    return {"type": "Sequence", key: steps} if len(steps) > 1 else next(iter(steps), None)


def normalizer(recipe: Recipe) -> Json | None:
    steps: list[Json] = [] if recipe.normalize == "none" else [{"type": recipe.normalize.upper()}]
    if recipe.ends_words:
        # The model adds the rest of the mark to a word's last symbol, so that </w> is a token of its own.
        steps.append(_replace(r"(?<=\S)(?!\S)", WORD_END[0]))
    return _sequence("normalizers", steps)


def pre_tokenizer(recipe: Recipe) -> Json | None:
    if recipe.level == "byte" and recipe.split == "gpt2":
        return _byte_level(use_regex=True)
    split: Json = {"type": "WhitespaceSplit"}
    if not recipe.ends_words:
        split = {"type": "Split", "pattern": {"Regex": PATTERNS[recipe.split]}, "behavior": "Isolated", "invert": False}
    return _sequence("pretokenizers", [split, _byte_level(use_regex=False)] if recipe.level == "byte" else [split])


def decoder(recipe: Recipe) -> Json | None:
    if recipe.level == "byte":
        steps = [_byte_level(use_regex=True)]
        if recipe.ends_words:
            steps = [_replace(WORD_END, in_stand_ins(b" ")), *steps, _replace(r" \z", "")]
    else:
        steps = [{"type": "BPEDecoder", "suffix": WORD_END}] if recipe.ends_words else []
        if not recipe.uses_unk:
            steps += [{"type": "ByteFallback"}, {"type": "Fuse"}]
    return _sequence("decoders", steps or [{"type": "Fuse"}])
