"""Tables sort by any column, and a key then acts on the row that the cursor is on."""

from driver import explorer
from support import merged_texts

from tokui.core.text import token_label

CLASSROOM, ENGLISH = "samples/classroom.txt", "samples/english.txt"


def rows(ui, name, first=1):
    return [row[1:].split() for row in ui.text_of(name).splitlines()[first:] if row]


async def test_the_pairs_sort_and_enter_merges_the_one_under_the_cursor():
    async with explorer(CLASSROOM) as ui:
        await ui.press(">")
        firsts = [row[0] for row in rows(ui, "PairsPane")]
        assert firsts == sorted(firsts) and "by pair ↑" in ui.screen
        await ui.click_on("count")
        assert rows(ui, "PairsPane")[0][:3] == ["学", "+", "习"]
        await ui.click_on("count")
        left, _, right, *_ = rows(ui, "PairsPane")[0]
        await ui.press("enter")
        assert merged_texts(ui.model) == [left + right] and ui.model.merges[0].count == 1
        await ui.press("f12")
        assert ui.app.focused.sort == (1, False)


async def test_the_merges_sort_and_enter_goes_to_the_one_under_the_cursor():
    async with explorer(CLASSROOM) as ui:
        await ui.press("r", "escape", "tab", ">")
        assert [row[0] for row in rows(ui, "MergesPane", 0)] == ["1", "2", "3", "4"]
        await ui.press("down", "enter")
        assert ui.scene.run.step == 2 and ui.app.focused.cursor == 1
        await ui.press("<")
        assert rows(ui, "MergesPane", 0)[0][0] == "4"


async def test_the_vocabulary_sorts_by_each_column_both_ways():
    async with explorer(ENGLISH, "--vocab-size", "800") as ui:
        await ui.press("r", "2")
        table = ui.scene.listing.table
        values = [
            int,
            table.marked,
            lambda token: -len(table.data(token)),
            table.step,
            lambda token: -table.count(token),
        ]
        for value in values:
            for key, is_reversed in ((">", False), ("R", True)):
                await ui.press(key)
                found = [value(token) for token in ui.scene.listing.tokens if value(token) is not None]
                assert len(ui.scene.listing.tokens) == 800 and found == sorted(found, reverse=is_reversed)
        await ui.press(">")
        assert table.flags(ui.scene.listing.tokens[0]) and "by flags ↑" in ui.screen
        await ui.press("X")
        assert "Filter the tokens first" in ui.notice
        await ui.press("s")
        assert "800 tokens, by id" in ui.screen


async def test_the_comparison_sorts_by_figures_and_not_by_their_text(published):
    async with explorer("-t", published("gpt-4o").name, "-t", published("gpt2").name) as ui:
        await ui.type("深度学习模型")
        await ui.press("escape", ">", ">")
        assert [row[1] for row in rows(ui, "MetricsTable")] == ["50,257", "200,019"]
        await ui.press("enter")
        assert ui.scene.tokenizer.name == "gpt2"
        await ui.press(">")
        assert [row[0] for row in rows(ui, "MetricsTable")] == ["gpt-4o", "gpt2"]


async def test_unigrams_pieces_sort_and_enter_pins_the_one_under_the_cursor():
    async with explorer(ENGLISH, "--algorithm", "unigram", "--vocab-size", "700") as ui:
        await ui.press("n", ">", "R")
        pieces = ui.app.focused
        listed = [pieces.piece_at(pieces.index_at(position)) for position in range(50)]
        assert listed == sorted(listed, reverse=True) and rows(ui, "PieceTable")[0][0] == token_label(listed[0])
        longer = next(position for position, piece in enumerate(listed) if len(piece.decode()) > 1)
        await ui.press(*["down"] * longer, "enter")
        assert ui.scene.run.recipe.pins == (listed[longer].decode(),)
        await ui.press("m")
        assert "now cuts the" in ui.text_of("PieceTable")
        await ui.press("tab", ">", ">", "enter")
        assert ui.scene.run.step == 1


async def test_unigrams_pieces_sort_by_the_parts_that_they_would_fall_into():
    async with explorer(CLASSROOM, "--algorithm", "unigram") as ui:
        await ui.press("<")
        most = [row[-1].count("+") for row in rows(ui, "PieceTable")[:3]]
        await ui.press("R")
        assert most == sorted(most, reverse=True) and rows(ui, "PieceTable")[0][-1].count("+") == 1
        ranking = ui.app.focused._ranking
        parts = [len(ranking.at(row).fallback) for row in ranking.order]
        assert parts == [*sorted(filter(None, parts)), *[0] * parts.count(0)] and max(parts) == most[0] + 1
