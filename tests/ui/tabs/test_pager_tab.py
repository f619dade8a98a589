"""`tokui view` in the app, driven by its keys."""

import random
from unicodedata import category

import pytest
from driver import explorer
from support import ROOT, SAMPLES

from tokui.ui.help import key_sections

CODE = SAMPLES / "python.txt"


@pytest.fixture(autouse=True)
def _tokenizers(published):
    published("gpt2")
    published("gpt-4o")


def page_of(ui):
    return ui.scene.paging.page


async def test_it_pages_with_the_keys_of_less(published):
    total = len(published("gpt2").encode(CODE.read_text("utf-8")))
    async with explorer("view", CODE, "-t", "gpt2") as ui:
        assert "python.txt" in ui.screen and f"gpt2  {total:,} tokens" in ui.screen and "line 1/217" in ui.screen
        assert "Train" not in ui.screen
        first = ui.text_of("PagedText")
        await ui.press("space")
        assert ui.text_of("PagedText") != first
        await ui.press("b")
        assert ui.text_of("PagedText") == first
        await ui.press("G")
        assert "line 217/217  100%" in ui.screen
        await ui.type("120g")
        assert ui.text_of("PagedText").split()[0] == "120"
        await ui.answer(":", "30")
        await ui.type("2j")
        assert page_of(ui).line > 30


async def test_the_cursor_search_ids_and_copying(tmp_path):
    (tmp_path / "a.txt").write_text("Hello world\nthe tokenizer 饕\n", "utf-8")
    async with explorer("view", tmp_path / "a.txt", "-t", "gpt2") as ui:
        await ui.press("right")
        assert "id 995   bytes 20 77 6F 72 6C 64   U+0020 U+0077" in ui.screen and "merges ␣wor + ld" in ui.screen
        await ui.press("i")
        assert ui.text_of("PagedText").split("\n")[1].split() == ["15496", "995", "198"]
        await ui.answer("/", "izer")
        assert page_of(ui).cursor.data == b"izer"
        await ui.press("n")
        assert "No further 'izer'." in ui.screen
        await ui.press("x")
        assert "U+9955" in ui.screen
        await ui.press("g", "m", "right", "y")
        assert "Selected 2 tokens" in ui.screen and ui.app.clipboard == "Hello world"
        await ui.press("Y", "escape")
        assert ui.app.clipboard == "[15496, 995]" and "Selected" not in ui.screen
        await ui.click_on("token ")
        assert page_of(ui).cursor.data == b" token"


async def test_tokenizers_change_and_stand_side_by_side_and_files_turn(tmp_path):
    (tmp_path / "a.txt").write_text("the cat\nsat 深度学习\n", "utf-8")
    (tmp_path / "b.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    async with explorer("view", tmp_path, "-t", "gpt2") as ui:
        await ui.answer("s", "gpt-4o")
        assert "gpt2" in ui.text_of("TitleBar").split("│")[0] and "gpt-4o" in ui.text_of("TitleBar").split("│")[1]
        assert "D Differ" in ui.screen
        await ui.press("D")
        assert page_of(ui).line == 2
        await ui.press("s", "v")
        assert "gpt2" not in ui.text_of("TitleBar") and page_of(ui).line == 2
        await ui.press("]")
        assert "2/2" in ui.screen and "binary" in ui.screen
        await ui.press("j", "[")
        assert "the cat" in ui.screen
        await ui.answer("a", "no-such")
        assert "There is no tokenizer" in ui.notice


async def test_hostile_text_and_names_stay_text(tmp_path):
    path = tmp_path / "[red]\u202ex.txt"
    path.write_text("\x1b]0;title\x07 [bold]x[/] \u202eevil\u2066 \x9b31m pаypal\n" + "words words\n" * 40, "utf-8")
    async with explorer("view", path, "-t", "gpt2") as ui:
        for _ in range(22):
            assert not set(ui.screen) & set("\x1b\x07\u202e\u2066\x9b")
            ui.send("right")
            await ui.settle()
        assert "[bold]x[/]" in ui.screen and "[red]" in ui.screen
        await ui.answer("/", "а")
        assert "CYRILLIC SMALL LETTER A looks like a" in ui.screen


async def test_a_row_of_hindi_fits_a_terminal_that_gives_vowel_signs_a_cell(tmp_path):
    (tmp_path / "hi.txt").write_text("मानव अधिकारों की सार्वभौम घोषणा " * 20, "utf-8")
    async with explorer("view", tmp_path / "hi.txt", "-t", "gpt-4o") as ui:
        widths = [sum(category(sign) != "Mn" for sign in row) for row in ui.text_of("PagedText").split("\n")]
        assert 70 < max(widths) <= 80


async def test_a_run_opens_its_corpus_at_its_step_and_is_returned_to():
    async with explorer(SAMPLES / "chinese.txt", "-t", "gpt2") as ui:
        assert "press V, or run: tokui view" in ui.notice
        await ui.press("n", "n", "V")
        text = (SAMPLES / "chinese.txt").read_text("utf-8")
        assert f"step 2  {len(ui.model.encode(text)):,} tokens" in ui.screen and "Next pair" not in ui.screen
        await ui.press(".")
        assert f"step 3  {len(ui.model.encode(text)):,} tokens" in ui.screen
        await ui.press("q")
        assert "Next pair" in ui.screen and ui.app.is_running


async def test_its_help_and_the_page_of_keys_agree_and_the_language_changes():
    page = (ROOT / "docs" / "keys.md").read_text("utf-8")
    async with explorer("view", CODE, "-t", "gpt2", size=(100, 60)) as ui:
        await ui.press("G", "?")
        ((_, keys),) = key_sections(ui.app)
        assert all(about in ui.screen and about in page for _, about in keys)
        await ui.press("q", "f12")
        assert ui.scene.locale == "zh" and page_of(ui).line == 217 and "217" in ui.text_of("PagedText")


async def test_any_burst_of_keys_leaves_a_page():
    keys = [*"fbdujkgG%nNivsDcxm=yY[]57", "left", "right", "up", "down", "escape"]
    async with explorer("view", SAMPLES / "chat.jsonl", CODE, "-t", "gpt2", "-t", "gpt-4o", size=(60, 20)) as ui:
        chance = random.Random(1)
        for _ in range(12):
            ui.send(*chance.choices(keys, k=15))
            await ui.settle()
            assert page_of(ui).rows and "Unexpected" not in ui.notice
