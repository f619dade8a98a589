"""The command palette."""

import asyncio

import pytest
from driver import explorer
from support import HANG

from tokui.core.i18n import tr
from tokui.core.locales import use_locale

CLASSROOM = "samples/classroom.txt"


def shows_first(ui, name):
    options = [option for listed in ui.app.screen.query("CommandList") for option in listed.options]
    return bool(options) and str(options[0].prompt).startswith(name)


@pytest.mark.parametrize("clicks", [2, 3])
async def test_quick_clicks_outside_the_palette_close_it_and_nothing_else(clicks):
    async with explorer(CLASSROOM) as ui:
        await ui.press("ctrl+p")
        await ui.until(lambda: "Key: " in ui.screen)
        ui.send_click(79, 0, times=clicks)
        await ui.settle()
        await ui.press("n")
        assert len(ui.app.screen_stack) == 1 and "step 1/" in ui.screen


@pytest.mark.parametrize("enters", [1, 2, 3, 5])
async def test_quick_enters_in_the_palette_run_its_command_once(enters):
    async with explorer(CLASSROOM) as ui:
        await ui.press("ctrl+p")
        await ui.type("dark")
        await ui.until(lambda: ui.screen.partition("Key: ")[2].startswith("t "))
        ui.send(*["enter"] * enters)
        await ui.until(lambda: not ui.app.current_theme.dark)
        await ui.settle()
        assert len(ui.app.screen_stack) == 1 and not ui.app.current_theme.dark
        assert "Next pair" in ui.screen


async def test_the_palette_closes_before_it_has_listed_anything():
    async with explorer(CLASSROOM) as ui:
        ui.send("ctrl+p", "escape", "escape", "ctrl+p")
        ui.send_click(79, 0, times=2)
        await ui.settle()
        await ui.press("escape", "n")
        assert len(ui.app.screen_stack) == 1 and "step 1/" in ui.screen


@pytest.mark.parametrize(
    ("locale", "typed"), [("en", "训练到目标"), ("zh", "Run to the"), ("zh", "跑完"), ("zh", "ｒｕｎ ｔｏ")]
)
async def test_an_action_is_found_by_its_name_in_either_language(locale, typed):
    use_locale(locale)
    async with explorer(CLASSROOM) as ui:
        ui.send("ctrl+p", *typed)
        await ui.until(lambda: shows_first(ui, tr("Run to the target")))
        await ui.press("enter")
        await ui.until(lambda: ui.scene.run.stopped)
        assert typed not in ui.scene.text


async def test_the_palette_leads_with_the_language_and_has_no_english_left_in_chinese():
    async with explorer(CLASSROOM) as ui:
        await ui.press("ctrl+p")
        await ui.until(lambda: shows_first(ui, "中文/English"))
        await ui.press("enter")
        await ui.until(lambda: "词表" in ui.screen)
        await ui.press("ctrl+p")
        assert tr("Search all commands") in ui.screen
        await ui.type("熊猫")
        await ui.until(lambda: "没有匹配" in ui.screen)
        assert not ui.app.screen.query_one("LoadingIndicator").display


@pytest.mark.parametrize("key", ["ctrl+q", "ctrl+c"])
@pytest.mark.parametrize("opener", ["?", "ctrl+p", "g", "A", "f9"])
async def test_the_keys_that_quit_do_so_over_every_dialog(opener, key):
    async with explorer(CLASSROOM) as ui:
        await ui.press(opener)
        assert len(ui.app.screen_stack) == 2
        ui.send(key)
        async with asyncio.timeout(HANG):
            while ui.app.return_code is None:
                await asyncio.sleep(0.01)
        assert ui.app.return_code == 0


async def test_q_only_closes_the_help():
    async with explorer(CLASSROOM) as ui:
        await ui.press("?", "q")
        assert len(ui.app.screen_stack) == 1 and ui.app.return_code is None


async def test_the_palette_offers_the_keys_that_a_pane_inherits():
    async with explorer(CLASSROOM, "--algorithm", "unigram") as ui:
        ui.send("ctrl+p", *"Ban this piece")
        await ui.until(lambda: shows_first(ui, "Ban this piece"))


async def test_a_tabs_action_works_from_its_field():
    async with explorer(CLASSROOM) as ui:
        await ui.press("e")
        ui.send("ctrl+p", *"one format alone")
        await ui.until(lambda: shows_first(ui, "Write one format"))
        await ui.press("enter")
        await ui.until(lambda: "Enter Write" in ui.screen)
