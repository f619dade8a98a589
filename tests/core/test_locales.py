import catalogues
import polib
import pytest
from catalogues import Message, problems
from support import assert_clean_error

from tokui.core.locales import CATALOGUES, catalogue_of, chosen_locale, remember_locale
from tokui.core.paths import cache_folder

GONE = ("train", "missing.txt", "-o", "out")


def is_chinese(text):
    return any("一" <= character <= "鿿" for character in text)


@pytest.mark.smoke
@pytest.mark.parametrize("path", sorted(CATALOGUES.glob("*.po")), ids=lambda path: path.name)
def test_a_catalogue_has_each_message_with_its_fields_and_no_other(path):
    """`python tools/catalogues.py` updates it."""
    assert problems(polib.pofile(str(path)), catalogues.messages()) == []


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({"msgid": "Has {size:,}.", "msgstr": "有 {size:,}。"}, []),
        ({"msgid": "Had {size:,}.", "msgstr": "有 {size:,}。"}, ["stale", "missing"]),
        ({"msgid": "Has {size:,}.", "msgstr": ""}, ["not translated"]),
        ({"msgid": "Has {size:,}.", "msgstr": "有 {size:,}。", "flags": ["fuzzy"]}, ["not translated"]),
        ({"msgid": "Has {size:,}.", "msgstr": "有 {count:,}。"}, ["other fields"]),
        ({"msgid": "Has {size:,}.", "msgstr": "有 {size}。"}, ["other fields"]),
        ({"msgid": "Has {size:,}.", "msgstr": "有 {size。"}, ["a brace is left open"]),
    ],
)
def test_each_fault_of_a_catalogue_is_found(entry, problem):
    catalogue = polib.POFile()
    catalogue.append(polib.POEntry(**entry))
    assert [found.split(":")[0] for found in problems(catalogue, [Message("Has {size:,}.", "", "")])] == problem


def test_the_flag_comes_first_then_the_variable_then_the_switch_then_the_system(monkeypatch):
    assert chosen_locale(None) == "en"
    monkeypatch.setenv("LC_MESSAGES", "zh_CN.UTF-8")
    assert chosen_locale(None) == "zh"
    remember_locale("en")
    assert chosen_locale(None) == "en"
    monkeypatch.setenv("TOKUI_LOCALE", "ZH-Hans")
    assert chosen_locale(None) == "zh"
    assert [chosen_locale(flag) for flag in ("en", "fr", "../locales/zh", "fr:zh")] == ["en", "en", "en", "zh"]


@pytest.mark.parametrize("arguments", [(*GONE, "--locale", "zh"), ("--locale=zh", *GONE)])
def test_the_flag_goes_anywhere(cli, arguments):
    done = cli(*arguments)
    assert_clean_error(done, "missing.txt")
    assert is_chinese(done.stderr) and done.returncode == cli(*GONE).returncode
    assert not is_chinese(cli(*GONE, "--locale", "xx").stderr)


@pytest.mark.parametrize("kept", [0, 10, 5000, -1])
def test_a_cached_catalogue_that_was_cut_short_is_compiled_again(kept):
    catalogue_of("zh")
    (cached,) = cache_folder().glob("zh-*.mo")
    whole = cached.read_bytes()
    cached.write_bytes(whole[:kept])
    assert catalogue_of("zh").gettext("options") == "选项"
    assert cached.read_bytes() == whole
