"""The steps before and after BPE, as tokenizer.json states them. Training and encoding both follow these."""

from collections.abc import Callable, Collection
from typing import Any

from tokui.tokenizer.recipe import UNKNOWN, WORD_END, Recipe

Json = dict[str, Any]

PATTERNS = {
    "words": r" ?[\p{L}\p{M}]+|\p{N}{1,3}|\s*[\r\n]|\s+(?= [\p{L}\p{M}])|\s+|\S",
    "gpt2": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    # Not cl100k's own text: Hugging Face reads its possessive {1,3}+ as any number of digits.
    "gpt4": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+",
}
PATTERNS["jieba"] = PATTERNS["words"]  # A dictionary cannot be saved in tokenizer.json.
# For each role, the usual names in order of preference. Naming a token that the vocabulary lacks would add an id.
_ROLES = {
    "bos_token": ("<|im_start|>", "<s>", "<bos>", "<|bos|>", "[BOS]", "[CLS]"),
    "eos_token": ("<|im_end|>", "</s>", "<eos>", "<|eos|>", "[EOS]", "[SEP]", "<|endoftext|>"),
    "pad_token": ("<pad>", "<|pad|>", "[PAD]", "<|endoftext|>"),
    "unk_token": (UNKNOWN, "[UNK]", "<|endoftext|>"),
}

# Byte-level files spell each byte as a printable stand-in, and number the bytes in the stand-ins' order.
_PRINTABLE = (*range(33, 127), *range(161, 173), *range(174, 256))
BYTE_ORDER = (*_PRINTABLE, *(byte for byte in range(256) if byte not in _PRINTABLE))
STAND_INS = dict(zip(BYTE_ORDER, (*_PRINTABLE, *range(256, 512)), strict=False))
BYTES_OF_STAND_INS = {stand_in: byte for byte, stand_in in STAND_INS.items()}


def in_stand_ins(data: bytes) -> str:
    return data.decode("latin-1").translate(STAND_INS)


def special_roles(specials: Collection[str]) -> dict[str, str]:
    return {role: name for role, names in _ROLES.items() for name in reversed(names) if name in specials}


def normalizing(recipe: Recipe) -> Callable[[str], str]:
    """By Hugging Face's Unicode tables, which differ from Python's."""
    from tokenizers import normalizers

    return str if recipe.normalize == "none" else getattr(normalizers, recipe.normalize.upper())().normalize_str


def isolating(regex: str) -> Json:
    return {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}


def _byte_level(use_regex: bool) -> Json:
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": use_regex}


def replacing(regex: str, content: str) -> Json:
    return {"type": "Replace", "pattern": {"Regex": regex}, "content": content}


def _sequence(key: str, steps: list[Json]) -> Json | None:
    return {"type": "Sequence", key: steps} if len(steps) > 1 else next(iter(steps), None)


def normalizer(recipe: Recipe) -> Json | None:
    steps: list[Json] = [] if recipe.normalize == "none" else [{"type": recipe.normalize.upper()}]
    if recipe.ends_words:
        # The model adds the rest of the mark to a word's last symbol, so that </w> is a token of its own.
        steps.append(replacing(r"(?<=\S)(?!\S)", WORD_END[0]))
    return _sequence("normalizers", steps)


def pre_tokenizer(recipe: Recipe) -> Json | None:
    if recipe.level == "byte" and recipe.split == "gpt2":
        return _byte_level(use_regex=True)
    split = {"type": "WhitespaceSplit"} if recipe.ends_words else isolating(PATTERNS[recipe.split])
    return _sequence("pretokenizers", [split, _byte_level(use_regex=False)] if recipe.level == "byte" else [split])


def decoder(recipe: Recipe) -> Json | None:
    if recipe.level == "byte":
        steps = [_byte_level(use_regex=True)]
        if recipe.ends_words:
            steps = [replacing(WORD_END, in_stand_ins(b" ")), *steps, replacing(r" \z", "")]
    else:
        steps = [{"type": "BPEDecoder", "suffix": WORD_END}] if recipe.ends_words else []
        if not recipe.uses_unk:
            steps += [{"type": "ByteFallback"}, {"type": "Fuse"}]
    return _sequence("decoders", steps or [{"type": "Fuse"}])
