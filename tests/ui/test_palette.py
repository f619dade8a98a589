"""The command palette."""

import pytest
from driver import explorer

CLASSROOM = "samples/classroom.txt"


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
