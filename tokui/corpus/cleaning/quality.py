"""Text that nobody wrote to be read. The rules look at characters, not words, so they need no spaces."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tokui.corpus.cleaning import reasons
from tokui.corpus.cleaning.candidates import Candidate, Form
from tokui.corpus.cleaning.chinese import COMMON_HAN, is_classical
from tokui.corpus.cleaning.ngrams import Batch
from tokui.corpus.cleaning.notation import EXCERPT, is_notation
from tokui.corpus.cleaning.slicing import sliced
from tokui.corpus.parsing.passages import is_slight

LEAST_BYTES, LEAST_GARBLED = 16, 8
REPEAT_NGRAM, REPEAT_WINDOW = 8, 2048  # A slice is a whole number of windows.
Counts = NDArray[np.int64]
SEEN, SPACE, WORD, LATIN, CONSONANT, LOWER, UPPER, DIGIT, HAN, COMMON, KANA, RARE, HIGH = (1 << n for n in range(13))
_table = np.zeros(0x110000, np.uint16)
# UTF-8 that was read as Windows-1252 or Latin-1: a lead byte and its continuation bytes.
_TAIL = "[\x80-\xbf" + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore") + "]"
_MISREAD = re.compile(f"[\xc2-\xc5\xce-\xd1\xd7-\xd9]{_TAIL}|[\xe0-\xf4]{_TAIL}{_TAIL}")


def _is_in(character: str, *encodings: str) -> bool:
    return any(0 < len(character.encode(encoding, "ignore")) <= 2 for encoding in encodings)


def _traits(character: str) -> int:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    is_latin, is_han = character.isascii() and character.isalnum(), name.startswith("CJK UNIFIED")
    traits = {
        SPACE: character.isspace(),
        WORD: category[0] in "LMN",
        LATIN: is_latin,
        CONSONANT: is_latin and character.isalpha() and character.lower() not in "aeiouy",
        LOWER: is_latin and character.islower(),
        UPPER: is_latin and character.isupper(),
        DIGIT: is_latin and character.isdigit(),
        HAN: is_han,
        COMMON: character in COMMON_HAN,
        KANA: name.startswith(("HIRAGANA", "KATAKANA", "HANGUL")),
        # The older national standards hold the characters that are in daily use.
        RARE: (is_han and not _is_in(character, "gb2312", "big5", "shift_jis"))
        or (name.startswith("HANGUL SYLLABLE") and not _is_in(character, "euc_kr"))
        or (category in ("Cc", "Cn", "Co", "Cs") and not character.isspace()),
        HIGH: "\x80" <= character <= "\xff" or character == "\ufffd",
    }
    return SEEN + sum(trait for trait, holds in traits.items() if holds)


def _traits_of(codes: NDArray[np.uint32]) -> NDArray[np.uint16]:
    traits = _table.take(codes)
    if not traits.all():
        unseen = np.unique(codes[traits == 0]).tolist()
        _table[unseen] = [_traits(chr(code)) for code in unseen]
        traits = _table.take(codes)
    return traits


def _trait_counts(batch: Batch) -> Counts:
    traits = _traits_of(batch.codes)
    counted = (SPACE, WORD, LATIN, HAN, COMMON, KANA, RARE, HIGH)
    return np.stack([batch.counts(traits & trait > 0) for trait in counted], 1)


def _odd_latin(batch: Batch) -> Counts:
    """Places that words seldom have: a fourth consonant in a row, a capital inside, a digit among letters."""
    traits = _traits_of(batch.codes)
    consonant, odd = traits & CONSONANT > 0, np.zeros(len(traits), bool)
    odd[3:] = consonant[3:] & consonant[2:-1] & consonant[1:-2] & consonant[:-3]
    before, now = traits[:-1], traits[1:]
    odd[1:] |= (before & LOWER > 0) & (now & UPPER > 0)
    odd[1:] |= (before & now & LATIN > 0) & ((before ^ now) & DIGIT > 0)
    odd[(batch.starts[:, None] + np.arange(3)).clip(max=len(odd) - 1)] = False  # Those look into the text before.
    return batch.counts(odd)


def _repeated_ngrams(batch: Batch) -> Counts:
    """Those that are not new within their window. Over a whole book most would not be."""
    hashes, counts = batch.ngrams(REPEAT_NGRAM)
    windows = -(-counts // REPEAT_WINDOW)
    owners = np.repeat(np.arange(len(counts)), windows)
    windows_before = np.arange(len(owners)) - (np.cumsum(windows) - windows)[owners]
    sizes = np.minimum(REPEAT_WINDOW, counts[owners] - REPEAT_WINDOW * windows_before)
    # A key is [ window: 24 bits | top of the n-gram's hash: 40 bits ], so a sort brings repeats together.
    keys = np.repeat(np.arange(len(owners), dtype=np.uint64) << np.uint64(40), sizes) | hashes >> np.uint64(24)
    keys.sort()
    repeated = (keys[1:][keys[1:] == keys[:-1]] >> np.uint64(40)).astype(np.intp)
    return np.bincount(owners[repeated], minlength=len(counts))


def _totals(count: Callable[[Batch], Counts], texts: list[str], overlap: int = 0) -> Counts:
    """A row for each text. `overlap` is how many more characters `count` needs around each."""
    found = [(slices.owners, count(slices.batch())) for slices in sliced(texts, overlap)]
    totals = np.zeros((len(texts), *found[0][1].shape[1:]), np.int64)
    for owners, counts in found:
        totals[owners] += counts
    return totals


def _is_short(text: str) -> bool:
    return len(text) < 999 and len(text.strip().encode(errors="replace")) < LEAST_BYTES


def _is_garbled(text: str, high: int, visible: int) -> bool:
    misread = sum(1 for _ in _MISREAD.finditer(text))
    return 50 * text.count("\ufffd") > visible or 2 * high > visible or (misread > 0 and 1000 * misread >= len(text))


def _faults_as_prose(texts: list[str]) -> list[reasons.Reason | None]:
    spaces, words, latin, han, common, kana, rare, high = _totals(_trait_counts, texts).T
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    visible, ngrams = lengths - spaces, np.maximum(1, lengths - REPEAT_NGRAM + 1)
    fresh = 1 - _totals(_repeated_ngrams, texts, REPEAT_NGRAM - 1) / ngrams
    is_random = (han >= 24) & (2 * han > visible) & (kana == 0) & (common < 0.12 * han)
    for place in np.flatnonzero(is_random).tolist():
        is_random[place] = not is_classical(texts[place])
    is_random |= (4 * rare > visible) & (rare >= 4)
    # Tables of hexadecimal numbers are odd too, but they repeat themselves.
    may_be_odd = np.flatnonzero((latin >= 16) & (2 * latin > visible) & (common + kana == 0) & (fresh > 0.95))
    if len(may_be_odd):
        odd = _totals(_odd_latin, [texts[place] for place in may_be_odd.tolist()], overlap=3)
        is_random[may_be_odd] |= odd > 0.14 * latin[may_be_odd]
    rules = {
        reasons.TOO_SHORT: list(map(_is_short, texts)),
        reasons.MOJIBAKE: [
            n > 0 and _is_garbled(text, n, size)
            for text, n, size in zip(texts, high.tolist(), visible.tolist(), strict=True)
        ],
        reasons.SYMBOLS: words <= 0.4 * visible,
        reasons.REPETITIVE: fresh < 0.25,
        reasons.RANDOM: is_random,
    }
    broken, in_order = np.array(list(rules.values())), list(rules)
    first_broken, any_broken = broken.argmax(0).tolist(), np.logical_or.reduce(broken).tolist()
    return [in_order[rule] if is_junk else None for rule, is_junk in zip(first_broken, any_broken, strict=True)]


def _is_mostly_garbled(text: str) -> bool:
    """Unlike a chat or a program that quotes some garbled text."""
    excerpt = text[:EXCERPT]
    garbled = excerpt.count("\ufffd") + sum(map(len, _MISREAD.findall(excerpt)))
    high = int(np.count_nonzero(_traits_of(Batch([excerpt]).codes) & HIGH))
    return (garbled >= LEAST_GARBLED and 20 * garbled > len(excerpt)) or 2 * high > max(len(excerpt), 4 * LEAST_GARBLED)


def is_too_slight(candidate: Candidate) -> bool:
    return candidate.form is Form.BOUND and is_slight(candidate.text)


def _upheld(fault: reasons.Reason, candidate: Candidate) -> reasons.Reason | None:
    """The rules for prose hold only for prose."""
    text = candidate.text
    if candidate.form in (Form.CODE, Form.EXCHANGE) or is_too_slight(candidate):
        return reasons.MOJIBAKE if _is_mostly_garbled(text) else None
    if fault in (reasons.TOO_SHORT, reasons.MOJIBAKE):
        return fault
    if is_notation(text):
        return None
    if fault is reasons.REPETITIVE and len(text) < EXCERPT and text.count("   ") > len(text) / 8:
        return _faults_as_prose([" ".join(text.split())])[0]  # What it repeats may be its indentation.
    return fault


def faults(candidates: list[Candidate]) -> list[reasons.Reason | None]:
    """What is wrong with each, if anything."""
    found = _faults_as_prose([candidate.text for candidate in candidates])
    return [fault and _upheld(fault, candidate) for fault, candidate in zip(found, candidates, strict=True)]
