import shlex
from pathlib import Path

import pytest
from driver import explorer
from support import SAMPLES, output_of
from tokenizers import Tokenizer

from tokui.formats.load import open_tokenizer

CHINESE = "samples/chinese.txt"


async def test_export_writes_this_step_and_asks_before_replacing():
    async with explorer(CHINESE) as ui:
        await ui.press("n", "n", "e", "enter")
        assert "Exported to out" in ui.screen and 'AutoTokenizer.from_pretrained("out")' in ui.screen
        assert Tokenizer.from_file("out/tokenizer.json").encode(ui.scene.text).ids == ui.shown_ids
        assert ui.store.save() is None
        await ui.press("n", "enter")
        assert "already holds" in ui.screen
        await ui.press("enter")
        assert Tokenizer.from_file("out/tokenizer.json").get_vocab_size() == ui.model.vocab_size


@pytest.mark.parametrize("keys", [["n", "x", "n", "n"], ["b", "x", "n"], ["n", "down", "enter", "n"]])
async def test_the_command_on_the_export_tab_repeats_the_result(keys):
    async with explorer(SAMPLES / "python.txt", "--special=-x y", "--normalize", "nfc", size=(250, 70)) as ui:
        await ui.press(*keys, "e", "enter")
        command = shlex.split(ui.text_of("ExportPane").split("Repeat it")[1])
    assert ("--resume" in command) == ("enter" in keys)
    output_of(*command[1:-1], "again")
    assert Path("again/tokenizer.json").read_bytes() == Path("out/tokenizer.json").read_bytes()


async def test_the_export_tab_writes_data_files_and_shows_each_check():
    async with explorer(CHINESE, size=(120, 50)) as ui:
        await ui.press("n", "5")
        assert "No tokenizer.tiktoken: tiktoken works on bytes" in ui.screen
        await ui.press("b", "n", "a")
        await ui.until(lambda: "val.bin starts with the ids" in ui.screen)
        assert "ok tokenizer.tiktoken gives the same ids" in ui.screen
        assert open_tokenizer("out").encode("学习") == ui.model.encode("学习")
        exported = Path("out/tokenizer.json").read_bytes()
        await ui.press("c", "enter")
        await ui.until(lambda: "already holds" in ui.dialog)
        await ui.press("enter")
        assert Path("out/meta.pkl").exists() and Path("out/tokenizer.json").read_bytes() == exported


async def test_the_tab_says_before_training_where_a_tokenizer_can_go_and_converts_it():
    async with explorer(CHINESE) as ui:
        await ui.press("5")
        assert "Suits transformers. Not for tiktoken, nanochat, llama.cpp" in ui.screen
        await ui.press("f", "down", "down", "down", "enter")
        assert "llama.cpp misreads" in ui.dialog and "--preset gpt4" in ui.dialog and not Path("out").exists()
    async with explorer(CHINESE, "--preset", "gpt4") as ui:
        await ui.press("n", "5", "f", "down", "down", "down", "enter")
        assert "Wrote tokenizer.gguf" in ui.screen and "AutoTokenizer" not in ui.screen
        assert "tokui convert -t out --to gguf -o out" in ui.screen
        first = Path("out/tokenizer.gguf").read_bytes()
        await ui.press("n", "f", "down", "down", "down", "enter")
        assert "already holds tokenizer.gguf" in ui.dialog
        await ui.press("enter")
        assert [path.read_bytes() != first for path in Path("out").iterdir()] == [True]


async def test_a_report_is_of_this_step_and_asks_before_replacing():
    async with explorer(CHINESE) as ui:
        await ui.press("n", "n", "5", "h", "enter")
        await ui.until(lambda: "Wrote the report" in ui.screen)
        first = Path("out/report.html").read_text("utf-8")
        assert "2 merges" in first
        await ui.press("n", "h", "enter")
        assert "there already" in ui.dialog and Path("out/report.html").read_text("utf-8") == first
        await ui.press("enter")
        await ui.until(lambda: "3 merges" in Path("out/report.html").read_text("utf-8"))
        await ui.press("h", "x", "enter")
        assert "must end in" in ui.dialog
