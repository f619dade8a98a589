from driver import explorer
from support import write_jsonl

from tokui.core.paths import state_folder
from tokui.ui.widgets.fields import MAX_TEXT

CLASSROOM, CHINESE = "samples/classroom.txt", "samples/chinese.txt"
MARKUP = "[/b] [red]x [/"


async def test_it_starts_with_a_line_of_the_corpus_and_follows_each_step():
    async with explorer(CLASSROOM) as ui:
        assert ui.shown_tokens == [*"深度学习很重要", "</w>"]
        await ui.press("n", "2")
        assert ui.shown_tokens == ["深", "度", "学习", "很", "重", "要", "</w>"]


async def test_chinese_and_pastes_outside_a_field_go_to_it():
    async with explorer(CLASSROOM) as ui:
        await ui.type("学习n")
        assert (ui.scene.text, ui.scene.run.step) == ("学习n", 0)
        await ui.press("escape")
        await ui.paste("one\rtwo\r\nthree")
        assert ui.scene.text == "one\ntwo\nthree"


async def test_markup_stays_text_everywhere(tmp_path):
    async with explorer(write_jsonl(tmp_path / "[red]c.jsonl", [MARKUP] * 3), "--preset", "gpt4") as ui:
        await ui.press("r", "escape", "i")
        await ui.type(MARKUP)
        assert "".join(ui.shown_tokens) == MARKUP.replace(" ", "␣")
        assert MARKUP in ui.text_of("CorpusText") and "[red]c.jsonl" in ui.screen
        await ui.press("escape", "o")
        await ui.type(MARKUP)
        await ui.press("enter")
        assert "[/b]" in ui.notice and "Loaded: [red]c.jsonl" in ui.screen


async def test_control_characters_are_tokenized_but_never_drawn(tmp_path):
    awkward = "a\x1b[31m\x07\u202eb\x9b"
    async with explorer(write_jsonl(tmp_path / "c.jsonl", [awkward] * 3)) as ui:
        await ui.paste(awkward)
        assert ui.shown_ids == ui.model.encode(awkward)
        for keys in (["escape"], ["r"], ["2"], ["o"]):
            await ui.press(*keys)
            assert not set("\x1b\x07\u202e\x9b") & set(ui.screen)
        await ui.paste(awkward)
        assert "a\\x1b[31m" in ui.screen


async def test_the_cursor_tells_how_a_token_was_built():
    async with explorer(CLASSROOM) as ui:
        await ui.press("r", "w")
        story = " ".join(ui.text_of("Chips").split())
        assert "id 19 bytes E6 B7 B1 E5 BA A6" in story and "U+6DF1 U+5EA6" in story
        assert "step 1: 学 + 习, step 3: 深 + 度, step 4: 深度 + 学习" in story
        await ui.press("right")
        assert "U+5F88" in ui.screen and ui.scene.run.step == 4


async def test_unknown_characters_are_marked():
    async with explorer(CLASSROOM) as ui:
        await ui.type("学猫")
        assert ui.shown_tokens == ["学", "猫", "</w>"]
        assert "0?" in ui.text_of("Chips") and "1 unknown" in ui.screen


async def test_pasted_ids_are_decoded_and_ids_are_copied():
    async with explorer(CHINESE) as ui:
        ids = ui.model.encode("学习龘")
        await ui.paste(str(ids))
        await ui.press("f2", "escape", "y")
        assert ui.scene.text == "学习龘" and ui.shown_ids == ids
        assert ui.app.clipboard == (state_folder() / "copied.txt").read_text() == str(ids)
        await ui.answer("d", "999999")
        assert "no token with id 999999" in ui.screen


async def test_a_long_paste_is_tokenized_and_one_past_the_limit_is_refused():
    async with explorer(CHINESE) as ui:
        await ui.paste("学习，" * 2000)
        assert "6,000 characters, 6,000 tokens" in ui.screen
        await ui.paste("x" * MAX_TEXT)
        assert "tokui encode" in ui.notice and len(ui.scene.text) == 6000
