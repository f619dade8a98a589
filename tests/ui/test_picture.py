from pathlib import Path
from xml.etree import ElementTree

from driver import explorer
from support import documents_in

from tokui.ui.picture import CELL_WIDTH

CLASSROOM = "samples/classroom.txt"
SVG = "{http://www.w3.org/2000/svg}"


def texts_in(name):
    return list(ElementTree.parse(name).iter(f"{SVG}text"))


async def test_the_picture_has_the_screen_with_the_users_text_as_text():
    awkward = '</text><script>alert("&")</script>\x1b\uffff'
    async with explorer(CLASSROOM) as ui:
        await ui.paste(awkward)
        screen = ui.screen
        await ui.press("ctrl+s")
        assert str(Path.cwd() / "tokui-screen-1.svg") in ui.notice and ui.scene.text == awkward
    root = ElementTree.parse("tokui-screen-1.svg").getroot()
    assert {element.tag.removeprefix(SVG) for element in root.iter()} == {"svg", "g", "rect", "text"}
    texts = texts_in("tokui-screen-1.svg")
    assert "".join("".join(text.text for text in texts).split()) == "".join(screen.replace("\uffff", "\ufffd").split())
    first = next(place for place, text in enumerate(texts) if text.text == "深" and texts[place + 1].text == "度")
    assert float(texts[first + 1].get("x")) - float(texts[first].get("x")) == 2 * CELL_WIDTH


async def test_it_replaces_no_file_works_in_a_dialog_and_says_when_it_is_remote(monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "set")
    Path("tokui-screen-1.svg").write_text("mine")
    Path("tokui-screen-2.svg").symlink_to("elsewhere")
    async with explorer(CLASSROOM) as ui:
        await ui.press("g", "ctrl+s")
        assert "tokui-screen-3.svg" in ui.notice and "remote machine" in ui.notice
    assert Path("tokui-screen-1.svg").read_text() == "mine" and not Path("elsewhere").exists()
    drawn = " ".join(text.text for text in texts_in("tokui-screen-3.svg"))
    assert "Go to a step" in drawn and "Next pair" in drawn


async def test_a_picture_does_not_join_the_corpus_of_its_folder():
    Path("story.txt").write_text("Once upon a time.")
    async with explorer(CLASSROOM) as ui:
        await ui.press("ctrl+s")
    assert Path("tokui-screen-1.svg").exists() and documents_in(Path.cwd()) == ["Once upon a time."]
