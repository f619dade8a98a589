"""Every key works with a pinyin input method on, or has a twin that does."""

import pkgutil
import string
from importlib import import_module

import pytest
from driver import explorer
from textual._xterm_parser import XTermParser
from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import format_key
from textual.widgets import Input

import tokui.ui
from tokui.ui.widgets.keys import narrowed, teach_parser_alt, without_alt

CLASSROOM = "samples/classroom.txt"


def parsed(sent):
    """Without the parser's timeout, so a key that would come late does not come."""
    teach_parser_alt()
    return list(XTermParser().feed(sent))


async def send(ui, sent):
    for event in parsed(sent):
        ui.app.post_message(event)
    await ui.settle()


def declared_keys():
    for found in pkgutil.walk_packages(tokui.ui.__path__, "tokui.ui."):
        for kind in vars(import_module(found.name)).values():
            if isinstance(kind, type) and issubclass(kind, DOMNode) and kind.__module__ == found.name:
                yield from (binding.key for binding in Binding.make_bindings(vars(kind).get("BINDINGS", ())))


def test_each_key_of_each_pane_and_dialog_that_an_input_method_takes_has_a_twin():
    characters = {key: " " if key == "space" else format_key(key) for key in declared_keys()}
    taken = {key: character for key, character in characters.items() if len(character) == 1 and character.isascii()}
    assert {"y", "X", "b", "f", "slash", "space", "1", "plus"} <= taken.keys()
    for key, character in taken.items():
        if character.isalpha():
            assert [without_alt(event).key for event in parsed(f"\x1b{character}")] == [key]
        else:
            wide = "\u3000" if key == "space" else chr(ord(character) + 0xFEE0)
            assert [narrowed(event).key for event in parsed(wide)] == [key]


def test_function_keys_and_arrows_are_not_taken_for_alt():
    assert [event.key for event in parsed("\x1bOP\x1b[24~\x1b[1;5D\x1bOA")] == ["f1", "f12", "ctrl+left", "up"]


async def test_alt_and_a_letter_do_what_the_letter_does_in_dialogs_too():
    async with explorer(CLASSROOM) as ui:
        await send(ui, "\x1bn\x1bn\x1bn\x1bp")
        assert ui.scene.run.step == 2
        await send(ui, "\x1bx")
        await send(ui, "\x1bb")
        assert "discards" in ui.dialog
        await send(ui, "\x1bn")
        assert not ui.dialog and not ui.scene.run.tokenizer.pipeline.is_byte_level
        await send(ui, "\x1bb\x1by")
        assert ui.scene.run.tokenizer.pipeline.is_byte_level
        await send(ui, "\x1bA")
        assert "Start again on this corpus" in ui.dialog


async def test_in_a_field_alt_leaves_it_but_still_moves_by_words():
    async with explorer(CLASSROOM) as ui:
        for sent in ("\x1bione two", "\x1bb", "？", "\x1bf", "１\x1bn"):
            await send(ui, sent)
        assert ui.scene.text == "one ？two１" and ui.scene.run.step == 1


async def test_full_width_signs_are_keys_outside_a_field_and_other_signs_are_text():
    async with explorer(CLASSROOM) as ui:
        speed = ui.scene.speed
        await send(ui, "＋")
        assert ui.scene.speed > speed
        await send(ui, "－２、学")
        assert (ui.scene.speed, ui.scene.tab, ui.app.focused.value) == (speed, "vocabulary", "学")
        await ui.press("escape")
        await send(ui, "？")
        assert "Alt+r" in ui.screen
        await send(ui, "？，好")
        assert ui.scene.text == "，好"


@pytest.mark.parametrize("answer", ["２", "\x1bv{size}", "Ｖ{size}"])
async def test_go_to_takes_full_width_digits(answer):
    async with explorer(CLASSROOM) as ui:
        size = "".join(chr(ord(digit) + 0xFEE0) for digit in str(ui.scene.run.size_at(2)))
        await send(ui, "\x1bg" + answer.format(size=size) + "\r")
        assert ui.scene.run.step == 2


@pytest.mark.parametrize(
    ("lesson", "asked", "sent"),
    [
        ("bytes", "Press b", ["\x1bb"]),
        pytest.param("size", "press g", ["\x1bg１００\r"], marks=pytest.mark.slow),
        pytest.param("algorithms", "Press r to train WordPiece", ["\x1br"], marks=pytest.mark.slow),
        pytest.param("unknown", "Press i", ["\x1bicat"], marks=pytest.mark.slow),
        pytest.param("merges", "Press w", ["\x1bw", "\x1b[H"], marks=pytest.mark.slow),
    ],
)
async def test_a_twin_does_what_a_lesson_asks(lesson, asked, sent):
    async with explorer("learn", lesson) as ui:
        while ui.scene.bookmark.part != "do" or asked not in ui.scene.bookmark.page.do:
            await ui.press("f8")
        for keys in sent:
            await send(ui, keys)
        assert ui.scene.bookmark.part == "say"


@pytest.mark.parametrize("openers", [("i",), ("2", "/")])
async def test_a_field_takes_every_sign_though_some_are_keys_elsewhere(openers):
    async with explorer(CLASSROOM) as ui:
        await ui.press(*openers)
        await ui.type(string.punctuation)
        field = ui.app.focused
        assert string.punctuation in (field.value if isinstance(field, Input) else field.text)
