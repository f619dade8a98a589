from pathlib import Path

import pytest
from driver import explorer
from support import SAMPLES, merged_texts, write_jsonl

from tokui import ReadOptions, Recipe
from tokui.core.options import options_of
from tokui.corpus.options import Filters
from tokui.ui.tabs.corpus.settings import OptionValues, option_rows

CLASSROOM = "samples/classroom.txt"
CHINESE = "samples/chinese.txt"


async def test_plain_tokui_previews_a_sample_and_opens_it():
    async with explorer() as ui:
        assert "深度学习模型" in ui.text_of("Preview")
        await ui.press("n")
        assert "Open a corpus" in ui.notice
        await ui.press("down", "enter")
        assert ui.scene.tab == "train" and ui.scene.recipe.nearest_preset == "classroom"
        await ui.answer("o", CHINESE)
        assert ui.scene.run.origin.name == "chinese.txt" and ui.scene.recipe.nearest_preset == "default"


@pytest.mark.parametrize(("contents", "reason"), [(None, "No such file"), (b"", "no text"), (b"\0\1\2" * 9, "binary")])
async def test_a_bad_file_is_a_notice_and_the_work_stays(contents, reason):
    if contents is not None:
        Path("bad.txt").write_bytes(contents)
    async with explorer(CLASSROOM) as ui:
        await ui.press("n")
        await ui.answer("o", "bad.txt")
        assert reason in ui.notice and "bad.txt" in ui.notice
        assert merged_texts(ui.model) == ["学习"]


async def test_a_bad_file_at_the_start_leads_to_the_corpus_tab():
    async with explorer("missing.txt") as ui:
        assert ui.scene.tab == "corpus" and "missing.txt" in ui.notice


async def test_the_recipe_changes_in_the_app():
    async with explorer(CHINESE) as ui:
        await ui.press("o", "escape", "tab", "enter")
        assert ui.scene.run.recipe.nearest_preset == "minimind" and "BpeTrainer" in ui.screen
        await ui.press("r", "down")
        await ui.answer("enter", "100")
        assert "at least 259" in ui.dialog
        await ui.type("300")
        await ui.press("enter")
        assert ui.model.vocab_size == 300


async def test_the_preview_follows_the_field_and_statistics_follow_the_load():
    Path("data").mkdir()
    Path("data/c.jsonl").write_text('{"title":"ab","body":"山水"}\n{"title":"cd"}\n', "utf-8")
    async with explorer(size=(160, 48)) as ui:
        await ui.press("end", "enter", "down")
        assert "title, body" in " ".join(ui.text_of("Preview").split())
        await ui.click_on("special text")
        labels = [row.label for row in option_rows() if row.applies_to(Recipe().traits)]
        await ui.press(*["down"] * (labels.index("field") - labels.index("special text")), "enter")
        await ui.type("body")
        await ui.press("enter")
        assert "山水" in ui.text_of("Preview")
        await ui.press("o")
        await ui.type("data/")
        await ui.until(lambda: "data/c.jsonl" in ui.screen)
        await ui.press("right", "enter", "o")
        facts = " ".join(ui.text_of("Statistics").split())
        assert facts.startswith("documents 1 characters 2 distinct 2 skipped 1 scripts Han 100%")


async def test_ticking_fields_changes_the_preview_and_then_the_corpus():
    Path("c.jsonl").write_text('{"id":"a1","topic":"山间的小路","text":"溪水"}\n', "utf-8")
    async with explorer("c.jsonl") as ui:
        await ui.press("o", "escape", "tab", "tab")
        assert ui.text_of("FieldTicks").split() == [">[", "]", "id", "2", "[", "]", "topic", "5", "[x]", "text", "2"]
        await ui.press("down", "enter")
        assert ui.scene.options.field == "topic,text" and "山间的小路" in ui.text_of("Preview")
        await ui.press("down", "enter", "up", "enter")
        assert "One must be read" in ui.notice and "溪水" not in ui.text_of("Preview")
        await ui.press("a")
        assert ui.scene.run.origin.characters == 5 and "[x] topic" in ui.text_of("FieldTicks")
        await ui.press("backspace")
        assert "[x] text" in ui.text_of("FieldTicks") and "溪水" in ui.text_of("Preview")


async def test_filters_switch_on_in_the_app_and_the_changed_tokens_are_listed():
    lines = (SAMPLES / "chinese.txt").read_text("utf-8").splitlines()
    write_jsonl(Path("c.jsonl"), lines + ["点击这里免费领取限量优惠券"] * 99)
    async with explorer("c.jsonl") as ui:
        await ui.press("4", "tab", "end", *["up"] * 7, "enter")
        assert "exact: 98 documents" in ui.text_of("RemovalsPane")
        await ui.press("r", "c")
        await ui.until(lambda: "tokens left" in ui.text_of("RemovalsPane"))
        assert "点击这里免费领取限量优惠券" in ui.text_of("RemovalsPane").split("tokens left")[1]
        await ui.press("5")
        assert "--clean" in ui.text_of("ExportPane")


async def test_the_corpus_tab_starts_on_what_is_loaded_with_no_notice_over_it(tmp_path):
    async with explorer("samples/korean.txt") as ui:
        await ui.press("p")
        assert ui.notice
        await ui.press("4")
        assert not ui.notice and "Preview of korean.txt" in ui.screen and ">  korean.txt" in ui.screen
    (tmp_path / "own.txt").write_text("mine alone\n")
    async with explorer(tmp_path / "own.txt") as ui:
        await ui.press("4")
        assert "Preview of own.txt" in ui.screen and "mine alone" in ui.text_of("Preview")


async def test_every_declared_option_has_a_row_that_shows_its_help():
    options = [option for holder in (Recipe, ReadOptions, Filters) for option in options_of(holder).values()]
    async with explorer(size=(250, 70)) as ui:
        await ui.press("tab")
        shown = {}
        for row in filter(None, ui.text_of("SettingsPane").splitlines()):
            shown[row[1:].strip()] = ui.text_of("HelpLine").strip()
            await ui.press("down")
    for option in options:
        label = option.name.replace("_", " ")
        if label in ("score", "pins"):  # BPE has no use for them.
            assert not any(row.startswith(label) for row in shown)
            continue
        assert any(row.startswith(label) and about == option.help for row, about in shown.items()), label


def test_rows_keep_a_patterns_spaces_and_backslashes_and_make_way_for_each_other():
    rows, choices = {row.label: row for row in option_rows()}, OptionValues(Recipe(), ReadOptions())
    choices = rows["preset"].changed(choices, "nanochat")
    assert choices.recipe == Recipe.preset("nanochat")
    choices = rows["split regex"].changed(choices, r" ?\p{L}+")
    assert (choices.recipe.split_regex, choices.recipe.digits) == (r" ?\p{L}+", None)
    assert rows["ban regex"].changed(choices, r"^\p{Han} 'a b'").recipe.ban_regex == (r"^\p{Han}", "a b")
    assert rows["split"].changed(choices, "gpt2").recipe.split_regex is None
    assert rows["like"].changed(choices, "gpt2").recipe == Recipe(like="gpt2", vocab_size=32768)


async def test_m6_the_tab_says_which_split_was_read():
    Path("set").mkdir()
    for split in ("train", "test"):
        Path("set", f"{split}.txt").write_text(f"words to {split} on", "utf-8")
    async with explorer("set", size=(160, 48)) as ui:
        await ui.press("o", "escape")
        assert "train; left out: test" in " ".join(ui.text_of("Statistics").split())
