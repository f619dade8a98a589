import shlex
from pathlib import Path

import pytest
from driver import explorer

from tokui import TrainerModel
from tokui.cli import train
from tokui.runs.typed_texts import KEPT, store_text
from tokui.tasks.repeat_command import train_command
from tokui.tokenizer.recipe import Recipe
from tokui.ui.state.features.run import TypedCorpusRequest

CLASSROOM, TEXT = "samples/classroom.txt", "low low lower\nnewest newest"
OFFER = "C tries the classroom recipe"


def push_out_old_texts():
    return [store_text(f"text {number}") for number in range(KEPT + 2)]


async def test_typed_text_is_trained_on_exported_and_repeated():
    async with explorer() as ui:
        await ui.paste(TEXT)
        assert "F5 trains on this text" in ui.screen
        await ui.press("f5")
        assert "typed-text.txt" in ui.screen and OFFER in ui.screen
        await ui.press("C")
        assert ui.scene.run.recipe == Recipe.preset("classroom") and OFFER not in ui.screen
        await ui.press("r")
        assert ui.shown_tokens[0] == "low</w>"
        await ui.answer("e", "")
        folder = ui.scene.export.folder
        command = train_command(ui.scene.run, "again")
    push_out_old_texts()
    train.main(shlex.split(command)[2:])
    assert Path("again/tokenizer.json").read_bytes() == (folder / "tokenizer.json").read_bytes()
    assert TrainerModel().resume(folder) is None


@pytest.mark.slow
async def test_bans_are_asked_about_and_saved_and_their_text_outlives_newer_ones():
    async with explorer(CLASSROOM) as ui:
        ui.app.controller.receive(TypedCorpusRequest(TEXT, Recipe(level="byte")))
        await ui.settle()
        await ui.press("x", "i")
        ui.send(*"aaa", "f5")
        await ui.settle()
        assert "discards" in ui.dialog
        await ui.press("escape")
        assert ui.scene.run.bans and ui.scene.run.recipe.level == "byte"
        first = Path(ui.scene.run.origin.selection.sources[0])
        await ui.press("T", "enter")
        assert ui.scene.run.origin.characters == 3
        assert [path.exists() for path in push_out_old_texts()] == [False] * 2 + [True] * KEPT
        assert first.read_text() == TEXT
        await ui.paste(TEXT)
        await ui.press("f5", "u")
        assert ui.scene.run.bans and ui.scene.run.corpus


@pytest.mark.slow
async def test_blank_text_is_refused_and_an_opened_corpus_gets_the_offer():
    Path("few.txt").write_text(TEXT)
    async with explorer("few.txt", "--algorithm", "wordpiece") as ui:
        assert OFFER in ui.screen
        await ui.press("C")
        assert ui.scene.run.recipe == Recipe.preset("classroom", algorithm="wordpiece")
        await ui.press("C", "i", "space", "f5")
        assert "no text to train on" in ui.notice and ui.scene.run.origin.name == "few.txt"
        assert ui.scene.run.recipe == Recipe(algorithm="wordpiece")
