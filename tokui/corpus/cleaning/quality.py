"""Text that nobody wrote to be read. The rules look at characters, not words, so they need no spaces."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from tokui.corpus.cleaning import reasons
from tokui.corpus.cleaning.ngrams import Batch

LEAST_BYTES = 16
REPEAT_NGRAM, REPEAT_WINDOW = 8, 2048
# About a third of any modern or classical Chinese text, in either script.
_COMMON_HAN = frozenset(
    "的一是不了在人有我他这這个個们們中来來上大为為和国國地到以说說时時要就出会會可也你对對生能而子那得于於着著下自之年过過"
    "发發后後作里用道行所然家种種事成方多经經么麼去法学學如都同现現当當没沒动動面起看定天分还還进進好小部其些主样樣理心她本"
    "前开開但因只从從想实實日者意无無力与與长長把机機十第公此已工使情明性知全三又关關点點正业業外将將两兩高间間由问問很最重"
    "并並物手应應向头頭文体體相见見被利什二等或新制身果加月话話合回代内內信表化老给給位次度门門常先通儿兒东東水提比名真解入"
    "几幾条條气氣题題更别別打女变變四数數曰乎矣则則王云言何至及故州军軍臣帝五六七八九百千山风風花春今非若书書西南北市区區"
)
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
        COMMON: character in _COMMON_HAN,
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


def _odd_latin(batch: Batch, traits: NDArray[np.uint16]) -> NDArray[np.int64]:
    """Places that words seldom have: a fourth consonant in a row, a capital inside, a digit among letters."""
    consonant, odd = traits & CONSONANT > 0, np.zeros(len(traits), bool)
    odd[3:] = consonant[3:] & consonant[2:-1] & consonant[1:-2] & consonant[:-3]
    before, now = traits[:-1], traits[1:]
    odd[1:] |= (before & LOWER > 0) & (now & UPPER > 0)
    odd[1:] |= (before & now & LATIN > 0) & ((before ^ now) & DIGIT > 0)
    odd[(batch.starts[:, None] + np.arange(3)).clip(max=len(odd) - 1)] = False  # Those look into the text before.
    return batch.counts(odd)


def _fresh_share(batch: Batch) -> NDArray[np.float64]:
    """The share of n-grams that are new within their window. Over a whole book that would fall by itself."""
    hashes, counts = batch.ngrams(REPEAT_NGRAM)
    windows = -(-counts // REPEAT_WINDOW)
    owners = np.repeat(np.arange(len(counts)), windows)
    windows_before = np.arange(len(owners)) - (np.cumsum(windows) - windows)[owners]
    sizes = np.minimum(REPEAT_WINDOW, counts[owners] - REPEAT_WINDOW * windows_before)
    # A key is [ window: 24 bits | top of the n-gram's hash: 40 bits ], so a sort brings repeats together.
    keys = np.repeat(np.arange(len(owners), dtype=np.uint64) << np.uint64(40), sizes) | hashes >> np.uint64(24)
    keys.sort()
    repeated = (keys[1:][keys[1:] == keys[:-1]] >> np.uint64(40)).astype(np.intp)
    return 1 - np.bincount(owners[repeated], minlength=len(counts)) / np.maximum(1, counts)


def _is_short(text: str) -> bool:
    return len(text) < 999 and len(text.strip().encode(errors="replace")) < LEAST_BYTES


def _is_garbled(text: str, high: int, visible: int) -> bool:
    misread = len(_MISREAD.findall(text))
    return 50 * text.count("\ufffd") > visible or 2 * high > visible or (misread > 0 and 1000 * misread >= len(text))


def faults(texts: list[str]) -> list[reasons.Reason | None]:
    """What is wrong with each text, if anything."""
    batch = Batch(texts)
    traits = _traits_of(batch.codes)
    spaces, words, latin, han, common, kana, rare, high = (
        batch.counts(traits & trait > 0) for trait in (SPACE, WORD, LATIN, HAN, COMMON, KANA, RARE, HIGH)
    )
    visible, fresh = batch.lengths - spaces, _fresh_share(batch)
    is_random = (4 * rare > visible) & (rare >= 4)
    is_random |= (han >= 24) & (2 * han > visible) & (kana == 0) & (common < 0.12 * han)
    # Tables of hexadecimal numbers are odd too, but they repeat themselves.
    is_odd = (_odd_latin(batch, traits) > 0.14 * latin) & (fresh > 0.95)
    is_random |= (latin >= 16) & (2 * latin > visible) & (common + kana == 0) & is_odd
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
