"""Watching the new rows being tuned, on the Export tab."""

import re
import sys
from pathlib import Path
from threading import Event

import pytest
from driver import explorer
from support import sample_model
from tiny_models import write_tiny_model

EXTEND = ("samples/chinese.txt", "--base", "base", "--add", 40)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def gate(monkeypatch):
    """Tuning waits after its tenth step, until this is set."""
    from tokui.tuning.run import Tuner

    gate, stepped = Event(), Tuner._stepped

    def waiting(self, now, windows):
        while now.step >= 10 and not gate.wait(0.01):
            self._monitor.check()
        return stepped(self, now, windows)

    monkeypatch.setattr(Tuner, "_stepped", waiting)
    write_tiny_model("tied", initializer_range=0.2)
    yield gate
    gate.set()


@pytest.mark.torch
@pytest.mark.parametrize(("key", "words"), [(None, "against the original's"), ("f12", "原模型")])
async def test_the_curve_falls_the_screen_answers_and_esc_keeps_the_best_rows(gate, key, words):
    async with explorer(*EXTEND) as ui:
        await ui.press("r", "5")
        ui.send("M")
        await ui.until(lambda: ui.scene.tuning and len(ui.scene.tuning.curve) > 1)
        ui.send(*filter(None, [key]), "i", *"the")
        await ui.until(lambda: ui.scene.text.endswith("the") and words in ui.screen)
        tuning, shown = ui.scene.tuning, ui.text_of("TuningPane")
        assert f"{tuning.curve[-1][1]:.3f}" in shown and tuning.samples.prompt in shown
        assert len(re.findall("[\u2801-\u28ff]", shown)) > 60
        assert tuning.samples.original and tuning.samples.tuned and not Path("out").exists()
        ui.send("escape")
        await ui.until(lambda: ui.app.focused is ui.app.screen.query_one("TuningPane"))
        assert not ui.store.enough_tuning.is_set()
        ui.send("escape")
        await ui.until(ui.store.enough_tuning.is_set)
        gate.set()
        await ui.settle()
        done = ui.scene.export.tuning
        assert ui.scene.tuning is None and done.ending == "interrupted" and done.has_gained
        assert f"{done.corpus.tuned:.3f}" in ui.text_of("ExportPane")
        assert f"--tune-tokens {done.tokens} " in ui.app.screen.query_one("ExportPane").code()
    assert f"{done.corpus.tuned:.3f}" in Path("out/README.md").read_text("utf-8")


async def test_the_key_names_a_missing_extra(monkeypatch):
    sample_model("english.txt", "gpt4").export("base")
    monkeypatch.setitem(sys.modules, "torch", None)
    async with explorer(*EXTEND) as ui:
        await ui.press("n", "5", "M")
        assert "extra named tune" in ui.notice and not Path("out").exists()
