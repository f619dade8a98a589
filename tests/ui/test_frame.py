from itertools import pairwise

import pytest
from driver import explorer
from support import ROOT, merged_texts

from tokui.ui.help import key_sections

CLASSROOM = "samples/classroom.txt"


async def test_help_and_the_page_of_keys_list_every_binding():
    page = (ROOT / "docs" / "keys.md").read_text("utf-8")
    async with explorer(CLASSROOM, size=(100, 160)) as ui:
        await ui.press("?")
        for _, keys in key_sections(ui.app):
            for _, about in keys:
                assert about in ui.screen and about in page
        await ui.press("q")
        assert "Next pair" in ui.screen and ui.app.is_running


@pytest.mark.smoke
async def test_the_mouse_and_the_command_palette_work():
    async with explorer(CLASSROOM) as ui:
        await ui.click_on("→ Step")
        await ui.click_on("深 + 度", times=2)
        await ui.click_on("Vocabulary")
        assert merged_texts(ui.model) == ["学习", "深度"] and ui.scene.tab == "vocabulary"
        await ui.press("ctrl+p")
        await ui.type("Run to the target")
        await ui.until(lambda: "Key: r" in ui.screen)
        await ui.press("enter")
        await ui.until(lambda: ui.scene.run.stopped)


@pytest.mark.parametrize(("name", "value"), [("TERM", "xterm"), ("TERM", "xterm-256color"), ("COLORFGBG", "0;15")])
async def test_neighbouring_tokens_differ_in_colours_that_the_terminal_has(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    async with explorer(CLASSROOM, "--min-frequency", "1") as ui:
        await ui.answer("g", "12")
        looks = [(segment.style.bgcolor.number, segment.style.underline) for segment in ui.styled("CorpusText")]
        assert len(looks) > 5 and all(left != right for left, right in pairwise(looks))
        assert max(number or 0 for number, _ in looks) < (16 if value == "xterm" else 256)
        assert ui.app.current_theme.dark == (name == "TERM")


async def test_without_colours_a_bar_parts_the_tokens(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with explorer(CLASSROOM) as ui:
        await ui.press("n")
        assert "深|度|学习|很|" in ui.text_of("CorpusText")


async def test_every_pane_follows_a_change_of_theme():
    async with explorer(CLASSROOM) as ui:
        await ui.press("2", "1", "t")
        for key in ("1", "2"):
            await ui.press(key)
            papers = {part.style.bgcolor.triplet for strip in ui.strips() for part in strip if part.style.bgcolor}
            assert (0xFF, 0xFF, 0xFF) in papers and not papers & {(0x12, 0x12, 0x12), (0x30, 0x30, 0x30)}


async def test_a_field_is_dark_on_the_light_theme():
    async with explorer(CLASSROOM) as ui:
        await ui.press("t", "5")
        (name,) = (segment for segment in ui.strips()[2] if segment.text.startswith("out"))
        assert name.style.color.triplet == (0x26, 0x26, 0x26)


async def test_the_footer_comes_back_after_a_dialog_has_moved_the_focus():
    async with explorer("samples/classroom.txt") as ui:
        await ui.press("3", "l", "enter")
        assert "Chat" in ui.screen and "→ Step" in ui.text_of("Footer")
