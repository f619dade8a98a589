import shlex
from itertools import pairwise
from pathlib import Path

import pytest
from driver import explorer
from support import ROOT, SAMPLES, merged_texts, output_of, write_jsonl
from tokenizers import Tokenizer

from tokui.training.pieces import budget
from tokui.ui.help import key_sections

CLASSROOM, CHINESE = "samples/classroom.txt", "samples/chinese.txt"


def listed(ui):
    return [row[1:].split()[1] for row in ui.text_of("TokenList").splitlines()[1:] if row]


async def test_plain_tokui_previews_a_sample_and_opens_it():
    async with explorer() as ui:
        assert "深度学习模型" in ui.text_of("Preview")
        await ui.press("n")
        assert "Open a corpus" in ui.notice
        await ui.press("down", "enter")
        assert ui.app.tab_name == "Train" and ui.scene.recipe.nearest_preset == "classroom"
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
        assert ui.app.tab_name == "Corpus" and "missing.txt" in ui.notice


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


async def test_flipping_the_level_asks_before_it_discards_bans():
    async with explorer(CHINESE) as ui:
        await ui.press("b")
        assert "bytes" in ui.screen.splitlines()[0]
        await ui.press("x", "b")
        assert "0 picks and 1 ban" in ui.screen
        await ui.press("escape")
        assert ui.scene.run.bans
        await ui.press("b", "enter")
        assert ui.scene.run.recipe.level == "char" and not ui.scene.run.bans


async def test_the_vocabulary_filters_sorts_and_shows_a_merge_tree():
    async with explorer(CLASSROOM, size=(100, 40)) as ui:
        await ui.press("r", "2")
        assert listed(ui)[:4] == ["深度学习", "深度", "模型", "学习"]
        tree = [row.split("  step")[0] for row in ui.text_of("MergeTree").splitlines()[:7]]
        assert tree == ["深度学习", "├ 深度", "│ ├ 深", "│ └ 度", "└ 学习", "  ├ 学", "  └ 习"]
        await ui.answer("/", "学")
        assert listed(ui) == ["学", "深度学习", "学习"]
        await ui.answer("/", "17")
        assert listed(ui) == ["模型"]
        await ui.press("escape", "s", "s")
        assert listed(ui)[0] == "</w>"
        await ui.press("f")
        assert listed(ui) == ["深度"]
        await ui.press("x")
        assert "深度" not in merged_texts(ui.model)


async def test_flags_find_parts_of_characters_long_tokens_and_tokens_from_one_piece(tmp_path):
    corpus = write_jsonl(tmp_path / "c.jsonl", ["点击这里免费领取"] * 9 + ["ab", "abc", "abd"])
    async with explorer(corpus, "--preset", "gpt4", size=(160, 48)) as ui:
        await ui.press("r", "2", "f", "f")
        assert all("partial" in row for row in ui.text_of("TokenList").splitlines()[1:] if row)
        await ui.press("f")
        assert listed(ui)[0] == "点击这里免费领取"
        await ui.press("f")
        assert "点击这里免费领取" in listed(ui) and "ab" not in listed(ui)


async def test_export_writes_this_step_and_asks_before_replacing():
    async with explorer(CHINESE) as ui:
        await ui.press("n", "n", "e", "enter")
        assert "Exported to out" in ui.screen and 'AutoTokenizer.from_pretrained("out")' in ui.screen
        assert Tokenizer.from_file("out/tokenizer.json").encode(ui.scene.text).ids == ui.shown_ids
        assert ui.app.session.save() is None
        await ui.press("n", "enter")
        assert "already holds" in ui.screen
        await ui.press("enter")
        assert Tokenizer.from_file("out/tokenizer.json").get_vocab_size() == ui.model.vocab_size


@pytest.mark.parametrize("keys", [["n", "x", "n", "n"], ["b", "x", "n"], ["n", "down", "enter", "n"]])
async def test_the_command_on_the_export_tab_repeats_the_result(keys):
    async with explorer(SAMPLES / "python.txt", "--special=-x y", "--normalize", "nfc", size=(250, 70)) as ui:
        await ui.press(*keys, "e", "enter")
        command = shlex.split(ui.text_of("Outcome").split("Repeat it")[1])
    assert ("--resume" in command) == ("enter" in keys)
    output_of(*command[1:-1], "again")
    assert Path("again/tokenizer.json").read_bytes() == Path("out/tokenizer.json").read_bytes()


async def test_a_saved_run_is_offered_and_returns_with_its_bans():
    async with explorer(CLASSROOM) as ui:
        await ui.press("x", "n", "n")
        made = merged_texts(ui.model)
        ui.app.session.save()
    async with explorer(CLASSROOM) as ui:
        assert "u returns to it" in ui.notice
        await ui.press("n", "u")
        assert merged_texts(ui.model) == made and ui.scene.run.bans == ("学习".encode(),)


async def test_a_run_whose_corpus_has_gone_can_be_browsed(tmp_path):
    corpus = write_jsonl(tmp_path / "c.jsonl", ["abab abab"])
    output_of("train", corpus, "-o", "out")
    corpus.unlink()
    async with explorer("--resume", "out") as ui:
        assert "gone" in ui.notice
        await ui.paste("abab")
        assert ui.shown_tokens == ["abab"]
        await ui.press("escape", "p", "x", "j", "b", "c", "2", "o")
        assert ui.shown_tokens == ["ab", "ab"]


async def test_help_and_the_page_of_keys_list_every_binding():
    page = (ROOT / "docs" / "keys.md").read_text("utf-8")
    async with explorer(CLASSROOM, size=(100, 120)) as ui:
        await ui.press("?")
        for _, keys in key_sections(ui.app):
            for _, about in keys:
                assert about in ui.screen and about in page
        await ui.press("q")
        assert "Next pair" in ui.screen and ui.app.is_running


async def test_the_mouse_and_the_command_palette_work():
    async with explorer(CLASSROOM) as ui:
        await ui.click_on("→ Step")
        await ui.click_on("深 + 度", times=2)
        await ui.click_on("Vocabulary")
        assert merged_texts(ui.model) == ["学习", "深度"] and ui.app.tab_name == "Vocabulary"
        await ui.press("ctrl+p")
        await ui.type("Run to the target")
        await ui.until(lambda: "Key: r" in ui.screen)
        await ui.press("enter")
        await ui.until(lambda: ui.scene.run.stopped)


@pytest.mark.parametrize(("name", "value"), [("TERM", "xterm"), ("TERM", "xterm-256color"), ("COLORFGBG", "0;15")])
async def test_neighbouring_tokens_differ_in_colours_that_the_terminal_has(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    async with explorer(CHINESE) as ui:
        numbers = [segment.style.bgcolor.number for segment in ui.styled("CorpusText")[:16]]
        assert all(left != right for left, right in pairwise(numbers))
        assert max(numbers) < (16 if value == "xterm" else 256)
        assert ui.app.current_theme.dark == (name == "TERM")


async def test_without_colours_a_bar_parts_the_tokens(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with explorer(CLASSROOM) as ui:
        await ui.press("n")
        assert "深|度|学习|很|" in ui.text_of("CorpusText")


async def test_the_preview_follows_the_field_and_statistics_follow_the_load():
    Path("data").mkdir()
    Path("data/c.jsonl").write_text('{"title":"ab","body":"山水"}\n{"title":"cd"}\n', "utf-8")
    async with explorer(size=(160, 48)) as ui:
        await ui.press("end", "enter", "down")
        assert "title, body" in " ".join(ui.text_of("Preview").split())
        await ui.click_on("special text")
        await ui.press("down", "enter")
        await ui.type("body")
        await ui.press("enter")
        assert "山水" in ui.text_of("Preview")
        await ui.press("o")
        await ui.type("data/")
        await ui.until(lambda: "data/c.jsonl" in ui.screen)
        await ui.press("right", "enter", "o")
        facts = " ".join(ui.text_of("Statistics").split())
        assert facts.startswith("documents 1 characters 2 distinct 2 skipped 1 scripts Han 100%")


async def test_a_corpus_that_will_not_fit_is_sampled_on_one_key(monkeypatch):
    monkeypatch.setattr(budget, "SMALL", 1000)
    monkeypatch.setattr(budget, "free_memory", lambda: budget.OVERHEAD + 60_000)
    async with explorer(CHINESE) as ui:
        assert "--sample" in ui.dialog
        await ui.press("enter")
        assert 0 < ui.scene.run.origin.bytes <= ui.scene.options.sample and ui.app.tab_name == "Train"


async def test_filters_switch_on_in_the_app_and_the_changed_tokens_are_listed():
    lines = (SAMPLES / "chinese.txt").read_text("utf-8").splitlines()
    write_jsonl(Path("c.jsonl"), lines + ["点击这里免费领取限量优惠券"] * 99)
    async with explorer("c.jsonl") as ui:
        await ui.press("4", "tab", "end", *["up"] * 7, "enter")
        assert "exact: 98 documents" in ui.text_of("Cleaning")
        await ui.press("r", "c")
        await ui.until(lambda: "tokens left" in ui.text_of("Cleaning"))
        assert "点击这里免费领取限量优惠券" in ui.text_of("Cleaning").split("tokens left")[1]
        await ui.press("5")
        assert "--clean" in ui.text_of("Outcome")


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


async def test_a_field_is_dark_on_the_light_theme():
    async with explorer(CLASSROOM) as ui:
        await ui.press("t", "5")
        (name,) = (segment for segment in ui.strips()[2] if segment.text.startswith("out"))
        assert name.style.color.triplet == (0x26, 0x26, 0x26)
