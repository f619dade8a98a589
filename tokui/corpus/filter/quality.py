"""The quality filter drops text that nobody wrote to be read. `faults` is where it starts.

Its rules are made for prose, and look at characters rather than words, so they need no spaces. Classical Chinese looks
like random Han characters to them, and code, formulas and tables look like junk, so those are told apart and spared.
"""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tokui.corpus.filter import verdict
from tokui.corpus.filter.candidate import Candidate, Form
from tokui.corpus.filter.ngrams import TextArray, sliced
from tokui.corpus.readers.text import is_slight
from tokui.corpus.report import DropReason

# These make up about a third of any modern or classical Chinese text, in either script.
_COMMON_HAN = frozenset(
    "的一是不了在人有我他这這个個们們中来來上大为為和国國地到以说說时時要就出会會可也你对對生能而子那得于於着著下自之年过過"
    "发發后後作里用道行所然家种種事成方多经經么麼去法学學如都同现現当當没沒动動面起看定天分还還进進好小部其些主样樣理心她本"
    "前开開但因只从從想实實日者意无無力与與长長把机機十第公此已工使情明性知全三又关關点點正业業外将將两兩高间間由问問很最重"
    "并並物手应應向头頭文体體相见見被利什二等或新制身果加月话話合回代内內信表化老给給位次度门門常先通儿兒东東水提比名真解入"
    "几幾条條气氣题題更别別打女变變四数數曰乎矣则則王云言何至及故州军軍臣帝五六七八九百千山风風花春今非若书書西南北市区區"
)
# These add the particles and pronouns of the classics, and the stock of verse.
_CLASSICAL_HAN = _COMMON_HAN | frozenset(
    "兮哉焉亦乃彼斯兹茲厥攸匪勿莫弗未既维維惟尔爾汝吾余予君谁誰孰岂豈曷胡载載诸諸皆夫耶欤歟邪犹猶欲安宜孔令"
    "归歸思忧憂愁怀懷望闻聞独獨空寒秋夜朝暮雨雪雲霜烟煙江河草木叶葉柳松鸟鳥马馬玉金酒客乡鄉城白青黄黃清飞飛落流万萬"
)
CLASSICAL_EXCERPT, ECHO, LEAST_SHARE = 2000, 16, 0.2
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")

EXCERPT, VARIED = 4096, 32  # Characters.
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_BRACKET = re.compile(r"[][(){}]")
_ROW = re.compile(r"\s*[|+│┃┌├└].*[|+│┃┐┤┘]\s*|[^|\t]*(?: \| |\t).*")
_MARKUP = re.compile(
    r"^```\w*$|<([a-z]+\d?)[ >](?s:.*)</\1>|\A\$\$?[^$]+\$\$?\Z(?<=[\w}) ]\$)|\A\$\$[^$]+\$\$\Z"
    r"|\\(?:begin|frac|sum|int|prod|sqrt|left|right|math[a-z]+|alpha|beta|theta|cdot|times|partial|infty)(?![a-z])",
    re.MULTILINE,
)
_TERM = re.compile(r"[a-z0-9]", re.IGNORECASE)
_ORNAMENT = re.compile("[\u2500-\u27bf]")

LEAST_BYTES, LEAST_GARBLED = 16, 8
REPEAT_NGRAM, REPEAT_WINDOW = 8, 2048  # A slice is a whole number of windows.
SEEN, SPACE, WORD, LATIN, CONSONANT, LOWER, UPPER, DIGIT, HAN, COMMON, KANA, RARE, HIGH = (1 << n for n in range(13))
# Where UTF-8 was read as Windows-1252 or Latin-1, a lead byte and its continuation bytes show as these.
_TAIL = "[\x80-\xbf" + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore") + "]"
_MISREAD = re.compile(f"[\xc2-\xc5\xce-\xd1\xd7-\xd9]{_TAIL}|[\xe0-\xf4]{_TAIL}{_TAIL}")


def _is_classical(text: str) -> bool:
    """The classics and verse have few of today's commonest characters. They have their own, and they repeat a character
    within a line or two, in doubled words and refrains.
    """
    han = "".join(_HAN.findall(text, 0, CLASSICAL_EXCERPT))
    expected = sum(
        character in _CLASSICAL_HAN or character in han[max(0, place - ECHO) : place]
        for place, character in enumerate(han)
    )
    return expected > LEAST_SHARE * len(han)


def _nested_pairs(text: str, is_cut: bool) -> int:
    """Count the pairs of brackets. There are none unless all of them match."""
    awaited, pairs = [], 0
    for bracket in _BRACKET.findall(text):
        if bracket in _CLOSING:
            awaited.append(_CLOSING[bracket])
        elif awaited and awaited.pop() == bracket:
            pairs += 1
        else:
            return 0
    return 0 if awaited and not is_cut else pairs


def _is_table(text: str) -> bool:
    lines = text.splitlines()
    return len(lines) > 1 and 2 * sum(1 for line in lines if _ROW.fullmatch(line)) > len(lines)


def _is_notation(text: str) -> bool:
    """Say whether a text that the rules for prose would drop is code, a formula or a table."""
    excerpt = text[:EXCERPT].strip()
    if excerpt.find(excerpt[: len(excerpt) * 3 // 4], 1) > 0:  # It is nothing but one phrase.
        return False
    if _is_table(excerpt) or _MARKUP.search(excerpt):
        return True
    is_motley = len(set(excerpt)) > max(VARIED, len(excerpt) / 3)  # Code uses its few names and signs again.
    if is_motley or _ORNAMENT.search(excerpt) or not _TERM.search(excerpt):
        return False
    is_statement = excerpt.endswith((";", "}", ")", "]", ":"))
    return _nested_pairs(excerpt, is_cut=len(text) > EXCERPT) >= (1 if is_statement else 3)


Counts = NDArray[np.int64]
_table = np.zeros(0x110000, np.uint16)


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


def _trait_counts(array: TextArray) -> Counts:
    traits = _traits_of(array.codes)
    counted = (SPACE, WORD, LATIN, HAN, COMMON, KANA, RARE, HIGH)
    return np.stack([array.counts(traits & trait > 0) for trait in counted], 1)


def _odd_latin(array: TextArray) -> Counts:
    """Count what words seldom have: a fourth consonant in a row, a capital inside, a digit among letters."""
    traits = _traits_of(array.codes)
    consonant, odd = traits & CONSONANT > 0, np.zeros(len(traits), bool)
    odd[3:] = consonant[3:] & consonant[2:-1] & consonant[1:-2] & consonant[:-3]
    before, now = traits[:-1], traits[1:]
    odd[1:] |= (before & LOWER > 0) & (now & UPPER > 0)
    odd[1:] |= (before & now & LATIN > 0) & ((before ^ now) & DIGIT > 0)
    odd[(array.starts[:, None] + np.arange(3)).clip(max=len(odd) - 1)] = False  # Those look into the text before.
    return array.counts(odd)


def _repeated_ngrams(array: TextArray) -> Counts:
    """Count the n-grams that are not new within their window. Over a whole book, most would not be new."""
    hashes, counts = array.ngrams(REPEAT_NGRAM)
    windows = -(-counts // REPEAT_WINDOW)
    owners = np.repeat(np.arange(len(counts)), windows)
    windows_before = np.arange(len(owners)) - (np.cumsum(windows) - windows)[owners]
    sizes = np.minimum(REPEAT_WINDOW, counts[owners] - REPEAT_WINDOW * windows_before)
    # A key is [ window: 24 bits | top of the n-gram's hash: 40 bits ], so a sort brings repeats together.
    keys = np.repeat(np.arange(len(owners), dtype=np.uint64) << np.uint64(40), sizes) | hashes >> np.uint64(24)
    keys.sort()
    repeated = (keys[1:][keys[1:] == keys[:-1]] >> np.uint64(40)).astype(np.intp)
    return np.bincount(owners[repeated], minlength=len(counts))


def _totals(count: Callable[[TextArray], Counts], texts: list[str], overlap: int = 0) -> Counts:
    """Return a row of counts for each text. `count` needs to see `overlap` characters past a slice's end."""
    found = [(slices.owners, count(slices.array())) for slices in sliced(texts, overlap)]
    totals = np.zeros((len(texts), *found[0][1].shape[1:]), np.int64)
    for owners, counts in found:
        totals[owners] += counts
    return totals


def _is_short(text: str) -> bool:
    return len(text) < 999 and len(text.strip().encode(errors="replace")) < LEAST_BYTES


def _is_garbled(text: str, high: int, visible: int) -> bool:
    misread = sum(1 for _ in _MISREAD.finditer(text))
    return 50 * text.count("\ufffd") > visible or 2 * high > visible or (misread > 0 and 1000 * misread >= len(text))


def _faults_as_prose(texts: list[str]) -> list[DropReason | None]:
    spaces, words, latin, han, common, kana, rare, high = _totals(_trait_counts, texts).T
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    visible, ngrams = lengths - spaces, np.maximum(1, lengths - REPEAT_NGRAM + 1)
    fresh = 1 - _totals(_repeated_ngrams, texts, REPEAT_NGRAM - 1) / ngrams
    is_random = (han >= 24) & (2 * han > visible) & (kana == 0) & (common < 0.12 * han)
    for place in np.flatnonzero(is_random).tolist():
        is_random[place] = not _is_classical(texts[place])
    is_random |= (4 * rare > visible) & (rare >= 4)
    # Tables of hexadecimal numbers are odd too, but they repeat themselves.
    may_be_odd = np.flatnonzero((latin >= 16) & (2 * latin > visible) & (common + kana == 0) & (fresh > 0.95))
    if len(may_be_odd):
        odd = _totals(_odd_latin, [texts[place] for place in may_be_odd.tolist()], overlap=3)
        is_random[may_be_odd] |= odd > 0.14 * latin[may_be_odd]
    rules = {
        verdict.TOO_SHORT: list(map(_is_short, texts)),
        verdict.MOJIBAKE: [
            n > 0 and _is_garbled(text, n, size)
            for text, n, size in zip(texts, high.tolist(), visible.tolist(), strict=True)
        ],
        verdict.SYMBOLS: words <= 0.4 * visible,
        verdict.REPETITIVE: fresh < 0.25,
        verdict.RANDOM: is_random,
    }
    broken, in_order = np.array(list(rules.values())), list(rules)
    first_broken, any_broken = broken.argmax(0).tolist(), np.logical_or.reduce(broken).tolist()
    return [in_order[rule] if is_junk else None for rule, is_junk in zip(first_broken, any_broken, strict=True)]


def _is_mostly_garbled(text: str) -> bool:
    """A chat or a program that only quotes some garbled text is not."""
    excerpt = text[:EXCERPT]
    garbled = excerpt.count("\ufffd") + sum(map(len, _MISREAD.findall(excerpt)))
    high = int(np.count_nonzero(_traits_of(TextArray([excerpt]).codes) & HIGH))
    return (garbled >= LEAST_GARBLED and 20 * garbled > len(excerpt)) or 2 * high > max(len(excerpt), 4 * LEAST_GARBLED)


def is_too_slight(candidate: Candidate) -> bool:
    return candidate.form is Form.BOUND and is_slight(candidate.text)


def _upheld(fault: DropReason, candidate: Candidate) -> DropReason | None:
    """The rules for prose hold only for prose."""
    text = candidate.text
    if candidate.form in (Form.CODE, Form.EXCHANGE) or is_too_slight(candidate):
        return verdict.MOJIBAKE if _is_mostly_garbled(text) else None
    if fault in (verdict.TOO_SHORT, verdict.MOJIBAKE):
        return fault
    if _is_notation(text):
        return None
    if fault is verdict.REPETITIVE and len(text) < EXCERPT and text.count("   ") > len(text) / 8:
        return _faults_as_prose([" ".join(text.split())])[0]  # What it repeats may be its indentation.
    return fault


def faults(candidates: list[Candidate]) -> list[DropReason | None]:
    """Return what is wrong with each candidate, or None."""
    found = _faults_as_prose([candidate.text for candidate in candidates])
    return [fault and _upheld(fault, candidate) for fault, candidate in zip(found, candidates, strict=True)]
