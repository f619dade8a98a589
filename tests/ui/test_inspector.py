"""Tokens can be read, whatever the script, and the app without a corpus offers only what it can do."""

from pathlib import Path

import pytest
from bases import SMOL
from driver import explorer
from support import sample_model

from tokui.core.text import INSIDE

CHINESE, CLASSROOM = "samples/chinese.txt", "samples/classroom.txt"
SENTENCE = "深度学习模型需要训练数据，我喜欢吃饺子"
DISGUISED = "p\u0430ypal a\u200bb"


@pytest.fixture
def by_bytes():
    sample_model("classroom.txt", "gpt4").export("bytes")
    return "bytes"


def suspects_in(ui, name):
    style = ui.app.tokenize.palette.suspect
    return "".join(segment.text for segment in ui.styled(name) if segment.style.bgcolor == style.bgcolor)


async def test_a_first_sentence_shows_whole_and_a_longer_text_says_what_is_out_of_view():
    async with explorer(CHINESE) as ui:
        await ui.type(SENTENCE)
        assert ui.shown_tokens == list(SENTENCE)
        await ui.paste(SENTENCE * 20)
        shown = ui.shown_ids
        assert shown == ui.model.encode(ui.scene.text)[-len(shown) :]
        assert len(ui.text_of("Chips").split("\n")[1]) > 70 and f"↑ {21 * 19 - len(shown)} more" in ui.screen
        await ui.press("f3", "home")
        assert ui.shown_tokens[:19] == list(SENTENCE) and "↑" not in ui.screen and "↓ 3" in ui.screen


async def test_a_step_does_not_shrink_the_pane():
    async with explorer(CHINESE) as ui:
        await ui.type(SENTENCE)
        region = ui.app.tokenize.region
        await ui.press("escape", "r")
        assert len(ui.shown_tokens) < 15 and ui.app.tokenize.region == region


async def test_korean_in_bytes_reads_in_order():
    async with explorer("samples/korean.txt", "--preset", "gpt4", "--vocab-size", "300") as ui:
        for keys in ([], ["r"]):
            await ui.press(*keys)
            drawn = "".join(ui.text_of("CorpusText").replace(INSIDE, "").replace("\\n", "").split())
            text = ui.scene.run.corpus.spool.read(0, 3000).decode("utf-8", "ignore")
            assert len(drawn) > 50 and "".join(text.split()).startswith(drawn)


@pytest.mark.slow
async def test_korean_reads_in_order_on_a_published_base(published):
    published(SMOL)
    async with explorer("samples/korean.txt", "--base", SMOL) as ui:
        await ui.press("r")
        assert "사람" in ui.text_of("CorpusText").replace(INSIDE, "").replace("\n", "")


async def test_the_pair_table_says_what_bytes_make_or_are_part_of():
    Path("one.txt").write_text("深，深，深，淡", "utf-8")
    async with explorer("one.txt", "--preset", "gpt4") as ui:
        assert "<E6> + <B7> in 深" in ui.text_of("PairsPane")
        await ui.press("n")
        assert "<E6 B7> + <B1> = 深" in ui.text_of("PairsPane")


async def test_the_cursor_has_the_hex_of_a_cut_character(by_bytes):
    async with explorer("-t", by_bytes) as ui:
        await ui.type("사")
        await ui.press("f3", "home", "right")
        assert ui.shown_tokens == ["사", "∙", "∙"]
        assert "bytes 82   part of 사 (U+C0AC)" in ui.screen and "HANGUL SYLLABLE SA" in ui.screen


async def test_suspects_are_marked_in_every_pane_and_named_under_the_cursor():
    Path("odd.txt").write_text(f"{DISGUISED}\nпривет, 你好！", "utf-8")
    async with explorer("odd.txt") as ui:
        await ui.press("i")
        await ui.type(DISGUISED)  # Typed, the zero-width space is a key that Textual would drop.
        assert suspects_in(ui, "CorpusText") == suspects_in(ui, "Chips") == "\u0430\\u200b"
        assert "! U+0430 CYRILLIC SMALL LETTER A looks like a (U+0061) (1 more)" in ui.screen
        await ui.press("f3", "end", "left")
        assert "U+200B ZERO WIDTH SPACE is invisible" in ui.text_of("Chips")
        await ui.press("3")
        assert suspects_in(ui, "Cuts") == "\u0430\\u200b"
        await ui.press("c")
        await ui.paste(f"user: {DISGUISED}")
        assert suspects_in(ui, "ChatPane") == "\u0430\\u200b"


async def test_a_suspect_that_the_normalizer_hides_is_named_all_the_same():
    async with explorer("samples/english.txt", "--normalize", "nfkc") as ui:
        await ui.paste("\ufb01")
        await ui.press("f3", "home")
        assert ui.shown_tokens == ["f", "i"] and "LIGATURE FI looks like fi" in ui.text_of("Chips")


def test_the_commands_mark_and_name_suspects_but_a_pipe_gets_the_text_as_it_is(cli, by_bytes, monkeypatch):
    ids = cli("encode", "-t", by_bytes, DISGUISED).stdout
    for drawn in (cli("encode", "-t", by_bytes, "--pretty", DISGUISED), cli("decode", "-t", by_bytes, "--pretty", ids)):
        assert "\u200b" not in drawn.stdout and "\\u200b" in drawn.stdout and "looks like a (U+0061)" in drawn.stdout
    assert cli("decode", "-t", by_bytes, ids).stdout == DISGUISED
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    shown = cli("decode", "-t", by_bytes, ids)
    assert "\\u200b" in shown.stdout and "ZERO WIDTH SPACE is invisible" in shown.stderr


async def test_one_tokenizer_leaves_the_screen_to_the_text(by_bytes):
    async with explorer("-t", by_bytes) as ui:
        await ui.paste("abcdefghij" * 7)
        assert ui.app.tokenize.region.height >= 17 and len(ui.shown_ids) == 70
        assert ui.text_of("MetricsTable").split()[-6:-3] == ["70", "1.00", "0.0%"]
        await ui.press("escape", "2", "3")
        assert ui.app.tokenize.region.height >= 17
        await ui.answer("o", CLASSROOM)
        await ui.press("1")
        assert "Next pair" in ui.screen and "5 Export" in ui.screen and ui.app.tokenize.region.height < 10


async def test_the_inspector_offers_no_key_that_needs_a_run(by_bytes):
    async with explorer("-t", by_bytes, size=(100, 120)) as ui:
        await ui.type("hi")
        seen = ui.screen
        for keys in (["escape"], ["w"], ["2"], ["3", "a"], ["escape", "?"]):
            await ui.press(*keys)
            seen += ui.screen
        for offer in ("Step", "Play", " Run", "1 Train", "5 Export", "Ban", "Jump", "Train WordPiece", "train it here"):
            assert offer not in seen
        await ui.press("escape", "ctrl+p")
        names = [command.name for command in ui.app.screen.commands]
        assert "Open a corpus" in names and "Run to the target" not in names


async def test_the_footer_follows_the_focus():
    async with explorer(CLASSROOM) as ui:
        for key, wanted, unwanted in (
            ("n", "Enter Merge", "Go there"),
            ("tab", "Enter Go there", "Merge"),
            ("w", "← Previous", "Play"),
            ("2", "/ Filter", "Step"),
            ("/", "Esc Leave", "Filter"),
            ("alt+5", "f Format", "Filter"),
        ):
            await ui.press(key)
            footer = ui.text_of("Footer")
            assert wanted in footer and unwanted not in footer and footer.endswith("Quit")


async def test_a_vocabulary_has_one_size(published, cli):
    async with explorer("-t", published("gpt-4o").name) as ui:
        assert "200,019" in ui.screen
        await ui.press("escape", "2")
        assert "gpt-4o: 200,019 ids (19 vacant)" in ui.screen and "200,000" not in ui.screen


async def test_tokenizers_in_deep_folders_get_short_names_that_differ(cli):
    paths = [f"some/very/deep/{version}/mine" for version in ("one", "two")]
    for path in paths:
        sample_model("classroom.txt").export(path)
    async with explorer("-t", paths[0], "-t", paths[1]) as ui:
        await ui.paste("user: 学习")
        assert "one/mine" in ui.text_of("Cuts") and "two/mine" in ui.text_of("MetricsTable")
        for key in ("escape", "c", "2"):
            await ui.press(key)
            assert "one/mine" in ui.screen and "deep" not in ui.screen
    for command in (["encode", "--pretty", "学"], ["eval", CLASSROOM], ["vocab", "--summary"]):
        printed = cli(*command, "-t", paths[0]).stdout
        assert "one/mine" in printed and "deep" not in printed
