"""The language switch."""

import re
import shutil

import pytest
from driver import explorer
from rich.cells import cell_len

from tokui.core import locales
from tokui.core.i18n import headed, retranslated, tr
from tokui.core.locales import chosen_locale, current_locale, use_locale
from tokui.core.paths import state_folder

CLASSROOM = "samples/classroom.txt"


def has_counted_contexts(scene):
    is_waiting = scene.tab == "vocabulary" and scene.known_subject
    return not is_waiting or (scene.contexts and scene.contexts.subject == scene.known_subject)


async def screen_after(keys, *arguments):
    """Of a dialog, only its box: the screen behind is not laid out again until it closes."""
    async with explorer(*arguments) as ui:
        await ui.press(*keys)
        ui.app.clear_notifications()
        await ui.until(lambda: has_counted_contexts(ui.scene))
        await ui.settle()
        box = ui.app.screen.children[0].region if len(ui.app.screen_stack) > 1 else ui.app.screen.region
        return "\n".join(strip.crop(box.x, box.right).text for strip in ui.strips()[box.y : box.bottom])


async def test_the_switch_is_on_the_first_screen_and_is_remembered():
    async with explorer(CLASSROOM) as ui:
        assert ui.text_of("TabBar").endswith("F9 Lessons  F12 中文/EN")
        await ui.click_on("中文/EN")
        assert ui.text_of("TabBar").endswith("F12 中文/English") and "词表" in ui.text_of("TabBar")
        assert chosen_locale(None) == "zh" and "Alt" in ui.notice
        await ui.click_on("中文/English")
        assert "Next pair" in ui.screen and chosen_locale(None) == "en"


async def test_the_menu_of_lessons_has_the_switch_though_it_covers_the_tab_bar():
    async with explorer("learn") as ui:
        await ui.click_on("F12 中文/English")
        assert tr("Each takes a few minutes. Your own run is kept.") in ui.screen and current_locale() == "zh"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("n n down i 熊 x", ""),
        ("5 2 1", "2"),
        ("? pagedown", ""),
        slow("2 / z", ""),
        slow("n 3 W", ""),
        slow("3 a down", ""),
        slow("n l", ""),
        slow("n 2 s down", ""),
        slow("w right right", ""),
        slow("4 down tab down enter 9", ""),
        slow("A down down down enter down down", ""),
        slow("f9 enter enter right", ""),
        slow("e x", ""),
        slow("5 f down", ""),
        slow("A down", ""),
        slow("A down down down enter n", ""),
        slow("g 1", "enter"),
        slow("down enter b", ""),
        slow("f9 enter f8", ""),
        slow("f9 down", ""),
    ],
)
@pytest.mark.parametrize(("first", "second"), [("en", "zh"), slow("zh", "en")])
async def test_a_switch_gives_the_screen_that_the_language_would_have_had_from_the_start(before, after, first, second):
    use_locale(second)
    expected = await screen_after([*before.split(), *after.split()], CLASSROOM)
    use_locale(first)
    assert await screen_after([*before.split(), "f12", *after.split()], CLASSROOM) == expected


async def test_typing_goes_on_through_a_switch_however_fast_the_keys_come():
    async with explorer(CLASSROOM) as ui:
        ui.send("i", *"ab", "f12", *"cd", "f12", "f12", "e")
        await ui.settle()
        assert ui.app.tokenize.field.text == ui.scene.text == "abcde" and ui.scene.locale == "zh"


async def test_the_run_the_comparison_and_unapplied_options_stay():
    async with explorer(CLASSROOM) as ui:
        await ui.press("n", "3", "W")
        ui.store.change(recipe=ui.scene.recipe.but(vocab_size=999))
        before = ui.scene
        await ui.press("f12")
        scene = ui.scene
        assert scene.run is before.run and scene.others == before.others != () and scene.tab == "compare"
        assert scene.unapplied and scene.recipe.vocab_size == 999


async def test_what_an_export_checked_changes_language_too():
    async with explorer(CLASSROOM, size=(120, 40)) as ui:
        await ui.press("5", "enter", "f12")
        assert not any(check in ui.screen for check in ui.scene.export.checks)
        assert retranslated(ui.scene.export.checks[0])[:12] in ui.screen


async def test_a_lesson_goes_on_in_the_new_language():
    async with explorer("learn") as ui:
        await ui.press("enter", "f8")
        bookmark, english = ui.scene.bookmark, ui.text_of("LessonCard")
        await ui.press("f12")
        assert ui.scene.bookmark == bookmark and ui.app.focused is ui.app.lesson_card
        assert not set(re.findall("[a-z]{6,}", english)) & set(re.findall("[a-z]{6,}", ui.text_of("LessonCard")))


async def test_a_state_folder_that_cannot_be_written_does_not_stop_the_switch():
    async with explorer(CLASSROOM) as ui:
        (state_folder() / "locale").mkdir(parents=True)
        await ui.press("f12")
        assert "词表" in ui.screen and ui.notice.startswith("没能记住")


async def test_a_variable_that_will_override_the_choice_is_named(monkeypatch):
    monkeypatch.setenv("TOKUI_LOCALE", "en_GB")
    async with explorer(CLASSROOM) as ui:
        await ui.press("f12")
        assert "TOKUI_LOCALE" in ui.notice and "English" in ui.notice
        await ui.press("f12")
        assert not ui.notice


async def test_one_more_catalogue_is_one_more_stop(monkeypatch, tmp_path):
    folder = shutil.copytree(locales.CATALOGUES, tmp_path / "locales")
    german = (folder / "zh.po").read_text("utf-8").replace('"中文"', '"Deutsch"').replace('"训练"', '"Üben"')
    (folder / "de.po").write_text(german, "utf-8")
    monkeypatch.setattr(locales, "CATALOGUES", folder)
    async with explorer(CLASSROOM, size=(100, 24)) as ui:
        assert "Deutsch/中文/English" in ui.text_of("TabBar")
        for title in ("Üben", "训练", "Train"):
            await ui.press("f12")
            assert title in ui.text_of("TabBar")


async def test_the_bars_and_the_help_fit_in_chinese():
    use_locale("zh")
    async with explorer(CLASSROOM) as ui:
        assert ui.text_of("Footer").endswith("退出") and "F9 课程" in ui.text_of("TabBar")
        await ui.press("i")
        assert ui.text_of("Footer").endswith("Alt+字母")
        await ui.press("f1")
        keys = ui.app.screen.query_one("KeyList")
        lines = ["".join(part.text for part in line) for line in keys.content(keys.size.width)]
        assert lines[0] == "F12 中文/English" and max(map(cell_len, lines)) <= keys.size.width


async def test_a_notice_changes_language_and_the_name_in_it_does_not():
    async with explorer() as ui:
        await ui.answer("o", '"Next pair"')
        assert ui.notice == "Next pair: No such file or directory."
        await ui.press("f12")
        assert ui.notice == headed("Next pair", tr("{reason}.", reason=tr("No such file or directory")))
        assert "No such" not in ui.screen
        await ui.press("f12")
        assert ui.notice == "Next pair: No such file or directory."


async def test_a_warning_of_the_load_changes_language_and_its_file_keeps_its_name(tmp_path):
    (tmp_path / "Next pair").write_text('{"text": "one good record"}\n{"text": \n{"text": "and another"}\n')
    async with explorer("Next pair", "--format", "json", size=(160, 40)) as ui:
        await ui.press("4")
        assert "Next pair, line 2: skipped" in ui.text_of("Statistics")
        await ui.press("f12")
        shown = ui.text_of("Statistics")
        assert "Next pair" in shown and "skipped" not in shown and tr("Next pair") not in shown


async def test_a_lesson_of_ones_own_is_not_translated(tmp_path):
    (tmp_path / "own.toml").write_text('[[page]]\nset.corpus_text = "low lower"\nsay = "Next pair"\n')
    use_locale("zh")
    async with explorer("learn", "own.toml") as ui:
        assert ui.text_of("LessonCard").strip() == "Next pair"
