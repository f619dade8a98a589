"""Encode in bulk through fastokens, wherever it is exact. It is ten times as fast as `tokenizers` and tiktoken.

Those two stay the reference. They serve short jobs, since fastokens is slow to build, and every tokenizer and text on
which it could differ. The rules here come from its source, and tests/tokenizer/test_fastokens.py holds them.
"""

import base64
import json
import os
import re
import tempfile
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from tokui.core.parallel import meanwhile
from tokui.core.system import give_back_memory
from tokui.tokenizer.encoders.bpe_table import BpeTable
from tokui.tokenizer.pipeline import PATTERNS, Json, byte_level, named_split, sequence, split_step, steps_of
from tokui.tokenizer.spelling import BYTE_TOKENS, METASPACE, in_stand_ins
from tokui.tokenizer.vocab import AddedToken

# tokui spreads the work itself. The library's own threads, up to 32 in each process, would each keep a cache for good.
os.environ.setdefault("FASTOKENS_BPE_THREADS", "1")

WORTH_BUILDING, FIXED_COST = 10, 20_000
"""Building costs what the reference takes over so many characters for each token, and for so many tokens more."""
LONGEST_TOKEN = 1 << 10  # Building takes the square of a token's length.

# One of its regex engines takes the first for a space, and the other does not take the second for 's.
_MISREAD = ("\u180e", "'ſ")
# These letters came with Unicode 16, whose tables fastokens has, and with Unicode 17.
_LETTER, _LATER_LETTER = "\u1c89", "\u088f"

_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_BEFORE, _CONTRACTION = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_BY_CASE = (f"{_BEFORE}{_UPPER}*{_LOWER}+", f"{_BEFORE}{_UPPER}+{_LOWER}*")
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_SIGNS = rf" ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}"
PUBLISHED_PATTERNS = {
    "o200k": "|".join([*(word + _CONTRACTION + "?" for word in _BY_CASE), r"\p{N}{1,3}", _SIGNS]),
    "tekken": "|".join([*_BY_CASE, r"\p{N}", _SIGNS]),
    "qwen3.5": "|".join([_CONTRACTION, _BEFORE + r"[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*", _SPACES]),
}
"""Over bytes these are known too, beside tokui's own. Any other pattern may mean something else there, or never end."""
_TIKTOKEN_GPT2 = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
_TIKTOKEN_GPT4 = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
# This cuts as `Digits` and then GPT-2's pattern do, and three times as fast.
_GPT2_AFTER_DIGITS = r" ?\p{L}+|'s|'t|'re|'ve|'m|'ll|'d|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s+"
_NEITHER_SPACE_NOR_DIGIT = r"!-/:-~\x{4e00}-\x{9fff}"  # The engine skips these, ASCII's and Han's, quickly.
_DIGITS = {"type": "Digits", "individual_digits": True}
_NORMALIZERS = (
    {"type": "NFC"},
    {"type": "Prepend", "prepend": METASPACE},
    {"type": "Replace", "pattern": {"String": " "}, "content": METASPACE},
)
_ADDED_FIELDS = ("content", "single_word", "lstrip", "rstrip", "normalized", "special")


class FastModel(NamedTuple):
    compiled: Any
    doubtful: tuple[str, ...] = _MISREAD
    """A text that holds one of these goes to the reference."""
    specials_are_text: bool = False
    exchange: Any = None
    """This array gives for each id the one that is meant, if any differs."""
    normalized: Callable[[str], str] = str

    def encode_many(self, texts: list[str]) -> list[Any]:
        """Give a memoryview for each text, which NumPy takes without a copy, and which `count` takes without NumPy."""
        flat, ends = self.compiled.encode_batch_flat(list(map(self.normalized, texts)), False, self.specials_are_text)
        ids = memoryview(flat).cast("I")
        if self.exchange is not None:
            ids = memoryview(self.exchange.take(ids))
        return [ids[start:end] for start, end in pairwise(memoryview(ends).cast("Q"))]

    def doubts(self, text: str) -> bool:
        # One character is found far faster than two.
        return any(doubtful[-1] in text and doubtful in text for doubtful in self.doubtful)


Build = Callable[[], FastModel]
"""This is the slow part of making a model, for most of which the library lets go of the interpreter lock."""


def _built(build: Build) -> FastModel | None:
    try:
        return build()
    except (ValueError, OSError):  # It refuses some vocabularies, such as those with gaps.
        return None
    finally:
        give_back_memory()  # Building leaves as much behind as the model takes.


class FastPath:
    """It has an encoder's `FastModel` built once there is enough text, and shares the texts out.

    Threads may share it.
    """

    _process: int | None = None
    """This process started the library's threads. A fork has none of them, and would wait for them for ever."""

    def __init__(self, vocab_size: int) -> None:
        self._worth_building = WORTH_BUILDING * (vocab_size + FIXED_COST)
        self._lock, self._is_tried = threading.Lock(), False
        self._building: Future[FastModel | None] | None = None
        self._characters = 0

    @property
    def is_building(self) -> bool:
        return self._building is not None and self._process == os.getpid() and not self._building.done()

    @property
    def is_open(self) -> bool:
        return not self.is_building and self._model() is not None

    def _model(self) -> FastModel | None:
        return self._building.result() if self._building and self._process == os.getpid() else None

    def expect(self, characters: int, plan: Callable[[], Build | None]) -> None:
        """Another core does the building, so the caller can read meanwhile."""
        self._characters += characters
        if self._is_tried or self._characters < self._worth_building or self._process not in (None, os.getpid()):
            return
        with self._lock:
            if not self._is_tried and find_spec("fastokens"):  # Some platforms have no wheel.
                FastPath._process = os.getpid()
                with suppress(ValueError):  # The vocabulary may be empty.
                    self._building = meanwhile(_built, build) if (build := plan()) else None
            self._is_tried = True

    def encode_many(self, texts: list[str], reference: Callable[[list[str]], Sequence[Any]]) -> Sequence[Any]:
        """This waits for a model that is being built."""
        if (model := self._model()) is None:
            return reference(texts)
        if not any(map(model.doubts, texts)):
            with suppress(ValueError):  # A byte has no token, or it has met a limit of its own.
                return model.encode_many(texts)
        if len(texts) <= 1:
            return reference(texts)
        half = len(texts) // 2
        return [*self.encode_many(texts[:half], reference), *self.encode_many(texts[half:], reference)]


def _steps(part: Any) -> list[Json]:
    return [] if part is None else steps_of(json.loads(part.__getstate__()))


def _without(pattern: str, text: str) -> str:
    from tokenizers import Regex, normalizers

    return normalizers.Replace(Regex(pattern), "").normalize_str(text)


def _newer_digits() -> list[str]:
    """`Digits` goes by Rust's tables, which may be newer than a regex's. New numerals go in Unicode's second plane."""
    from tokenizers import pre_tokenizers

    others = _without(r"\P{Cn}+", "".join(map(chr, range(0x10000, 0x20000))))
    words = pre_tokenizers.Digits(individual_digits=False).pre_tokenize_str(f"a{others}")
    return [digit for digits, _ in words[1::2] for digit in digits]


def _pattern_of(step: Json) -> str:
    regex = step.get("pattern", {}).get("Regex", "")
    return regex if step == split_step(regex) else ""


def _is_known_over_bytes(pattern: str) -> bool:
    return pattern in PUBLISHED_PATTERNS.values() or named_split(pattern) is not None


def _split_over_bytes(steps: list[Json]) -> list[Json] | None:
    """Give a pre-tokenizer with the same words, in a form that is known to be exact."""
    *before, last = steps
    if last["add_prefix_space"]:
        return None
    if last["use_regex"]:
        if before == [_DIGITS]:
            return [split_step(_GPT2_AFTER_DIGITS), byte_level(use_regex=False)]
        return None if before else steps
    if not before:  # It takes bytes as they are only after a split.
        return [split_step(r"[\s\S]+"), last]
    if before == [split_step(PATTERNS["gpt2"])]:
        return [byte_level(use_regex=True)]
    return steps if len(before) == 1 and _is_known_over_bytes(_pattern_of(before[0])) else None


def _doubtful_over_characters(model: Any, vocab: set[str]) -> list[str] | None:
    """Over characters it takes two short cuts. Give the texts on which they fail, or None if that may be any text.

    It cuts a word between any two characters that no token holds together, which is right only if all merges join
    the text's own characters. And it takes a word that spells a token for that token, even if a character is missing.
    """
    has_bytes = model.byte_fallback and vocab >= set(BYTE_TOKENS)
    if model.ignore_merges or not (has_bytes or (model.unk_token in vocab and not model.fuse_unk)):
        return None
    stand_ins = {*BYTE_TOKENS, model.unk_token} if model.unk_token else set(BYTE_TOKENS)
    any_stand_in = re.compile("|".join(["<0x[0-9A-F]{2}>", *map(re.escape, stand_ins - set(BYTE_TOKENS))]))
    if any_stand_in.search("\n".join(vocab - stand_ins)):
        return None
    characters = {text for text in vocab if len(text) == 1}
    return sorted({text[:3] if text in stand_ins else text for text in vocab if not characters.issuperset(text)})


def _with_fewer_cuts(steps: list[Json], vocab: Collection[str], is_reachable: Callable[[str], bool]) -> list[Json]:
    """tokui's own split need cut only within runs of digits or of spaces, if no token can cross its other cuts.

    That holds for a vocabulary that was trained with it, and spares a third of the time.
    """
    if not steps or (named := named_split(_pattern_of(steps[0]))) is None or named[0] != "words" or not named[1]:
        return steps
    alphabet = set("".join(vocab))
    letters, digits, spaces = (
        alphabet.difference(_without(kind, "".join(alphabet))) for kind in (r"[\p{L}\p{M}]", r"\p{N}", r"\s")
    )
    for text in vocab:
        is_of_a_kind = letters.issuperset(text.removeprefix(" ")) or digits.issuperset(text) or spaces.issuperset(text)
        # BPE makes a token of its own text, if it makes it anywhere.
        if len(text) > 1 and not is_of_a_kind and is_reachable(text):
            return steps
    in_runs = rf"\p{{N}}{{{named[1]}}}(?=\p{{N}})|(?=\s\s)(?:\s*[\r\n]|\s+(?= [\p{{L}}\p{{M}}])|\s+)"
    return [split_step(f"(?=[^{_NEITHER_SPACE_NOR_DIGIT}]{{2}})(?:{in_runs})")]


def _exchange(size: int, meant: Mapping[int, int]) -> Any:
    import numpy as np

    table = np.arange(size, dtype=np.uint32)
    table[list(meant)] = list(meant.values())
    return table


def from_tokenizers(
    reference: Any, table: BpeTable, meant: Mapping[int, int], is_reachable: Callable[[str], bool]
) -> Build | None:
    """Copy a `tokenizers.Tokenizer`. Each key of `meant` is an id that is to be given as its value."""
    import fastokens

    model, normalizers, split = reference.model, _steps(reference.normalizer), _steps(reference.pre_tokenizer)
    if model.end_of_word_suffix or any(step not in _NORMALIZERS for step in normalizers):
        return None
    if _without(r"\p{L}", _LETTER + _LATER_LETTER) != _LATER_LETTER:
        return None
    if max(map(len, table.vocab)) > LONGEST_TOKEN:
        return None
    doubtful = [*_MISREAD, *(_newer_digits() if _DIGITS in split else ())]
    added = reference.get_added_tokens_decoder()
    strips = any(one.lstrip or one.rstrip for one in added.values())
    if strips and any(one.content != one.content.strip() for one in added.values()):
        return None  # The two differ on whether a token may start in the spaces that another has taken.
    if split and split[-1]["type"] == "ByteLevel":
        if (steps := _split_over_bytes(split)) is None:
            return None
    else:
        strays = _doubtful_over_characters(model, set(table.vocab))
        if strays is None or len(split) > 1 or (split and named_split(_pattern_of(split[0])) is None):
            return None
        if strays and normalizers:  # What is doubtful would show only in the normalized text.
            return None
        steps = _with_fewer_cuts(split, table.vocab, is_reachable)
        is_hidden = reference.encode_special_tokens
        always_found = {one.content for one in added.values() if not (one.single_word or (one.special and is_hidden))}
        doubtful += [text for text in strays if text not in always_found]
    frame = {
        "added_tokens": [
            {"id": token, **{name: getattr(found, name) for name in _ADDED_FIELDS}} for token, found in added.items()
        ],
        # Only with a normalizer, be it empty, does it find the tokens that are not `normalized` first.
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "pre_tokenizer": sequence("pretokenizers", steps),
    }
    size = max([len(table.vocab) - 1, *added]) + 1
    text, hides_specials = table.as_json(frame, model), reference.encode_special_tokens
    exchange = _exchange(size, meant) if meant else None
    return lambda: FastModel(fastokens.Tokenizer.from_json_str(text), tuple(doubtful), hides_specials, exchange)


def _plain_pattern(pattern: str, ranks: Mapping[bytes, int]) -> str | None:
    """Give a pattern with the same ids, in a form that is known to be exact."""
    if pattern == _TIKTOKEN_GPT2:
        return PATTERNS["gpt2"]
    if pattern == _TIKTOKEN_GPT4:  # It leaves the spaces that end a text on the line break before them.
        has_joint = any(data[-1:] not in b"\r\n" for data in ranks if b"\n" in data or b"\r" in data)
        return None if has_joint else PATTERNS["gpt4"]
    return pattern if _is_known_over_bytes(pattern) else None


def _with_gpt2s_split(ranks: Mapping[bytes, int], specials: Mapping[str, int]) -> Json:
    """Give a tokenizer.json, since only there does it run this split without a regex, four times as fast.

    Each way to cut a token in two is a merge. BPE only ever comes to one of them, so their order does not matter.
    """
    spelled = {rank: in_stand_ins(data) for data, rank in ranks.items()}
    tokens = [spelled.get(rank, f"\0{rank}") for rank in range(max(spelled) + 1)]
    vocab = {text: rank for rank, text in enumerate(tokens)}
    merges = [
        f"{text[:cut]} {text[cut:]}"
        for text in tokens
        for cut in range(1, len(text))
        if text[:cut] in vocab and text[cut:] in vocab
    ]
    return {
        "added_tokens": [AddedToken(token, text)._asdict() for text, token in specials.items()],
        "pre_tokenizer": byte_level(use_regex=True),
        "model": {"type": "BPE", "vocab": vocab, "merges": merges, "ignore_merges": True},
    }


def _from_file_of_ranks(
    pattern: str, lines: bytes, specials: dict[str, int], normalized: Callable[[str], str]
) -> FastModel:
    """It reads ranks only from a file, and refuses those in which a token is not made of two of lower rank."""
    import fastokens

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ranks")
        path.write_bytes(lines)
        return FastModel(fastokens.Tokenizer.from_tiktoken(str(path), pattern, specials), normalized=normalized)


def from_ranks(
    pattern: str, ranks: Mapping[bytes, int], specials: Mapping[str, int], normalized: Callable[[str], str]
) -> Build | None:
    """Copy an encoding of tiktoken's."""
    import fastokens
    import msgspec
    from tiktoken import Encoding

    single = {bytes([byte]): byte for byte in range(256)}
    letters = Encoding("letters", pat_str=r"\p{L}", mergeable_ranks=single, special_tokens={})
    if letters.encode(_LETTER + _LATER_LETTER) != list(_LETTER.encode()):
        return None
    if (plain := _plain_pattern(pattern, ranks)) is None or max(map(len, ranks)) > LONGEST_TOKEN:
        return None
    # Of two specials that start at one place, tiktoken takes either. fastokens keeps a special's length by its id.
    overlap = any(later.startswith(text) for text, later in pairwise(sorted(specials)))
    if overlap or len(set(specials.values())) < len(specials):
        return None
    if plain == PATTERNS["gpt2"]:
        if max(ranks.values()) > 2 * len(ranks):  # Its gaps would have to be filled.
            return None
        text = msgspec.json.encode(_with_gpt2s_split(ranks, specials)).decode()
        return lambda: FastModel(fastokens.Tokenizer.from_json_str(text), normalized=normalized)
    lines = b"".join([b"%s %d\n" % (base64.b64encode(data), rank) for data, rank in ranks.items()])
    return partial(_from_file_of_ranks, plain, lines, dict(specials), normalized)
