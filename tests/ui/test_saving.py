from pathlib import Path

from driver import explorer
from support import model_of, sample_model

from tokui.core.paths import state_folder
from tokui.runs import autosave
from tokui.runs.run_file import read_run

CLASSROOM = "samples/classroom.txt"


def saved_runs():
    return sorted((state_folder() / "runs").glob("*.json"))


async def test_a_run_is_saved_at_rest_and_on_the_way_until_it_is_exported(monkeypatch):
    steps, write_run = [], autosave.write_run
    monkeypatch.setattr(autosave, "INTERVAL", 0)
    monkeypatch.setattr(autosave, "write_run", lambda path, run: (write_run(path, run), steps.append(run.step)))
    async with explorer(CLASSROOM) as ui:
        await ui.press("x", "n")
        await ui.until(lambda: steps[-1:] == [1] and ui.store.worker.idle)
        (path,) = saved_runs()
        assert read_run(path) == ui.model.saved_run()
        await ui.answer("g", "4")
        await ui.until(lambda: steps[-1] == ui.scene.run.step > 3 and ui.store.worker.idle)
        assert {2, 3} <= set(steps) and saved_runs() == [path]

        Path("out").mkdir()
        Path("out/chat_template.jinja").write_text("mine")
        await ui.press("e", "enter", "enter")
        assert "chat_template.jinja.kept" in ui.text_of("ExportPane")
        assert saved_runs() == []


async def test_returning_to_the_oldest_saved_run_does_not_push_it_out():
    wanted, other = sample_model("classroom.txt", "classroom"), model_of(["abcdefghijklmnop"] * 2)
    for model in [wanted] + [other] * (autosave.KEPT - 1):
        model.step()
        autosave.Autosaver(model.saved_run).keep()
    oldest = saved_runs()[0]
    async with explorer(CLASSROOM) as ui:
        await ui.press("x", "u", "enter")
        assert ui.model.merges == wanted.merges and not ui.scene.run.bans
        ui.store.save()
    assert oldest.exists() and read_run(saved_runs()[-1]).bans
