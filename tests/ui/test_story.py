"""What the screen tells of a run, under each algorithm."""

import pytest
from driver import explorer
from support import write_jsonl

from tokui.core.errors import TokuiError
from tokui.ui.widgets.colours import palette_of

CLASSROOM = "samples/classroom.txt"
HUGS = ["hug"] * 10 + ["pug"] * 5 + ["pun"] * 12 + ["bun"] * 4 + ["hugs"] * 5


def rows_of(ui, name):
    return [" ".join(row[1:].split()) for row in ui.text_of(name).splitlines() if row]


async def test_wordpiece_by_likelihood_shows_its_counts_and_is_steered_by_marked_tokens(tmp_path):
    async with explorer(write_jsonl(tmp_path / "c.jsonl", HUGS), "--algorithm=wordpiece", "--score=likelihood") as ui:
        assert "WordPiece" in ui.text_of("StatusBar")
        assert rows_of(ui, "PairsPane")[:3] == [
            "a + b ab a b score",
            "##g + ##s 5 20 5 0.0500",
            "##u + ##g tie 20 36 20 0.0278",
        ]
        await ui.press("x", "down", "enter")
        assert ui.scene.run.bans == (b"##gs",)
        assert rows_of(ui, "MergesPane")[0].startswith("1*##u + ##n > ##un")
        await ui.press("2")
        assert rows_of(ui, "TokenList")[1].split()[1] == "##un"
        await ui.press("x")
        assert ui.scene.run.bans == (b"##gs", b"##un")


@pytest.mark.slow
async def test_the_text_has_the_split_that_wordpiece_counts_and_not_its_longest_match(tmp_path):
    async with explorer(
        write_jsonl(tmp_path / "c.jsonl", ["abc", *["xbc"] * 6, *["ab"] * 5]), "--algorithm=wordpiece"
    ) as ui:
        await ui.press("r")
        assert [token.data for token in ui.model.tokenize("abc")] == [b"ab", b"c"]
        assert rows_of(ui, "PairsPane")[1] == "a + ##bc 1 1 1 1"
        assert [segment.text for segment in ui.styled("CorpusText")[:2]] == ["a", "bc"]


async def test_unigram_lists_its_scores_and_bans_from_the_vocabulary(tmp_path):
    async with explorer(write_jsonl(tmp_path / "c.jsonl", HUGS), "--algorithm=unigram") as ui:
        assert "Unigram" in ui.text_of("StatusBar") and "Seed:" in ui.text_of("Timeline")
        await ui.press("r", "2")
        await ui.answer("/", "pun")
        listed = ui.model.tokenizer.vocabulary.listed
        assert f"{listed.scores[listed.ids['pun']]:.2f} 12" in rows_of(ui, "TokenList")[1]
        assert "likeliest first" in ui.screen and "Merge tree" not in ui.screen
        await ui.press("x")
        assert ui.scene.run.bans == (b"pun",)


async def test_only_learned_tokens_have_colour_and_the_end_is_a_bound_until_it_is_known():
    async with explorer(CLASSROOM) as ui:
        colours = [style.bgcolor for style in palette_of(ui.app).tokens]

        def coloured(name):
            return {segment.text.strip() for segment in ui.styled(name) if segment.style.bgcolor in colours}

        assert coloured("CorpusText") == coloured("Chips") == set()
        assert "step 0/≤4 " in ui.screen and "─ ≤4 " in ui.screen
        await ui.press("r")
        assert coloured("CorpusText") == {"学习", "模型"}
        await ui.press("p")
        assert "step 3/4 " in ui.screen and "━ 4 " in ui.screen


@pytest.mark.parametrize("words", [60, pytest.param(400, marks=pytest.mark.slow)])
async def test_a_notice_covers_nothing_and_can_be_read_to_its_end(words):
    async with explorer(CLASSROOM) as ui:
        ui.store.post(lambda: ui.store.fail(TokuiError("[/] \x1b " + "word " * words + "END")))
        await ui.settle()
        assert "[/] \\x1b word" in ui.screen
        notice = ui.app.notices.region
        assert not any(notice.overlaps(pane.region) for pane in (ui.app.tab, ui.app.tokenize))
        if words > 60:
            assert "more lines" in ui.screen
            await ui.click_on("more lines")
            await ui.press("end")
        assert "END" in ui.screen
        await ui.press("escape")
        assert "word" not in ui.screen and ui.app.focused is ui.app.tab.first_focus()
