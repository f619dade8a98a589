import pytest
from support import SAMPLES, outside_data

from tokui.core.suspects import character_name, find_suspects

WALES = "🏴" + "".join(chr(0xE0000 + ord(letter)) for letter in "gbwls\x7f")


@pytest.mark.smoke
@pytest.mark.parametrize(
    ("text", "place", "description"),
    [
        ("p\u0430ypal", 1, "U+0430 CYRILLIC SMALL LETTER A looks like a (U+0061)"),
        ("прoблема", 2, "U+006F LATIN SMALL LETTER O looks like о (U+043E)"),
        ("\u0406nternet", 0, "looks like I (U+0049)"),
        ("t\u03bfken", 1, "GREEK SMALL LETTER OMICRON looks like o"),
        ("a\u200bb", 1, "U+200B ZERO WIDTH SPACE is invisible"),
        ("a\u200db", 1, "ZERO WIDTH JOINER is invisible"),
        ("学\u200b习", 1, "is invisible"),
        ("ok\n\ufeffa", 3, "is invisible"),
        ("a\u202eb", 1, "RIGHT-TO-LEFT OVERRIDE"),
        ("hi\U000e0041", 2, "TAG LATIN CAPITAL LETTER A is invisible"),
        ("a\ufe0f", 1, "is invisible"),
        ("😀\ufe0f\ufe0f", 2, "is invisible"),
        ("한\u3164", 1, "HANGUL FILLER"),
        ("10\xa0kg", 2, "NO-BREAK SPACE looks like a space"),
        ("x\u3000= 1", 1, "IDEOGRAPHIC SPACE looks like a space"),
        ("cafe\u0301", 4, "makes a look-alike of é (U+00E9)"),
        ("\u2f1d语", 0, "KANGXI RADICAL MOUTH looks like 口 (U+53E3)"),
        ("# 注释\nf(a，b)", 8, "FULLWIDTH COMMA looks like ,"),
        ("x = \u22121", 4, "MINUS SIGN looks like -"),
        ("\ufb01le", 0, "looks like fi"),
        ("300 \u212a", 4, "KELVIN SIGN looks like K"),
    ],
)
def test_a_suspect_is_found_and_named(text, place, description):
    ((found, suspect),) = find_suspects(text).items()
    assert found == place and description in suspect.description


def test_a_whole_word_in_disguise_is_found_among_latin_words():
    assert (
        "".join(suspect.resembles for suspect in find_suspects("keep \u0440\u0430\u0441\u0435 now").values()) == "pace"
    )


@pytest.mark.parametrize(
    "text",
    [
        "\u3000\u3000你好，Python！（第１章）",
        "Он работает с Python и iPhoneом, а сор убрал. за\u0301мок",
        "ฉัน\u200bใช้Python ๑๐ น้ำ",
        "क्\u200dष क्\u200cष १० ज़िंदगी",
        "می\u200cخواهم",
        f"👨\u200d👩\u200d👧 ❤\ufe0f 1\ufe0f\u20e3 👩🏽\u200d💻 🏳\ufe0f\u200d🌈 🇨🇳 {WALES}",
        "“Don’t” – 5°C, ½ x², €5 → a≤b… α = 3 μm, kırmızı\r\n\tcafé",
    ],
)
def test_characters_that_do_their_jobs_are_no_suspects(text):
    assert find_suspects(text) == {}


@pytest.mark.parametrize("language", ["ar", "el", "es", "he", "hi", "ja", "ko", "ru", "ta", "th", "zh", "zh-Hant"])
def test_real_prose_has_no_suspects(language):
    assert find_suspects(outside_data(f"udhr/{language}.txt").read_text("utf-8")) == {}


def test_the_samples_have_no_suspects():
    assert not any(find_suspects(path.read_text("utf-8")) for path in SAMPLES.iterdir())


def test_a_name_that_only_repeats_the_code_point_is_left_out():
    assert [character_name(character) for character in "学\x1bé"] == [
        "U+5B66",
        "U+001B",
        "U+00E9 LATIN SMALL LETTER E WITH ACUTE",
    ]
