"""The app says that a pattern is too slow, and goes on."""

from driver import explorer

from tokui.core import regexes
from tokui.ui.state.features.typed_text import FillRequest


async def test_a_split_that_backtracks_on_the_typed_text(tmp_path):
    (tmp_path / "a.txt").write_text("the cat sat on the mat\n" * 9)
    async with explorer(str(tmp_path / "a.txt"), "--split-regex", "(a|aa)+$") as ui:
        ui.app.controller.receive(FillRequest("a" * 60 + "!"))
        await ui.until(lambda: "backtracks" in ui.screen)
        await ui.press("n", "w", "escape", "3", "4", "5", "2", "n")
        assert ui.scene.run.step == 2
        ui.app.controller.receive(FillRequest("the cat"))
        await ui.until(lambda: ui.scene.tokenized.tokens)


async def test_a_filter_that_backtracks_on_a_token(tmp_path, monkeypatch):
    monkeypatch.setattr(regexes, "SECONDS", 0.1)
    (tmp_path / "a.txt").write_text(f"{'a' * 64}!\n" * 9)
    async with explorer(str(tmp_path / "a.txt")) as ui:
        await ui.press("r", "2", "/")
        await ui.type("re:(a|aa)+(?=b)")
        await ui.until(lambda: "takes too long" in ui.screen)
        await ui.press("escape", "escape", "1")
        step = ui.scene.run.step
        await ui.press("p")
        assert ui.scene.run.step == step - 1
