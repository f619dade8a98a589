"""The explorer shows what each language costs, and whose turn it is."""

from driver import explorer

from tokui.core.paths import SAMPLES

SOURCES = [f"samples/{name}.txt" for name in ("english", "chinese", "korean")]


async def test_the_bars_the_table_and_the_sentence_follow_the_turns():
    async with explorer(*SOURCES, "--fair", "--fair-after", "1", "--parallel", str(SAMPLES)) as ui:
        assert "Next pair, in" not in ui.screen and "After step 1 the languages take turns" in ui.screen
        await ui.press("n")
        before = ui.scene.run
        costs = before.languages.costs_by_name
        worst = max(costs, key=costs.get)
        assert f"Next pair, in {worst}" in ui.screen and f"▶{worst}" in ui.screen
        assert all(f"{cost:,}" in ui.text_of("CostBars") for cost in costs.values())
        await ui.press("n")
        assert ui.scene.run.history[-1][:3] == before.candidates[0][:3]
        assert f"{worst} cost most, {costs[worst]:,} tokens" in ui.screen
        await ui.press("left", "s")
        assert ui.scene.run.languages == before.languages
        assert "cost english chinese korean" in ui.text_of("Sizes")


async def test_a_run_that_is_not_fair_has_bars_too_and_one_corpus_has_none():
    async with explorer(*SOURCES) as ui:
        await ui.press("n", "n")
        assert "This is not equal cost" in ui.screen and "▶" not in ui.screen and "korean" in ui.text_of("CostBars")
    async with explorer(SOURCES[0]) as ui:
        assert "equal cost" not in ui.screen


async def test_compare_has_a_matrix_that_can_be_relative_and_more_measures_on_a_key():
    async with explorer(*SOURCES, "--merges", "30") as ui:
        await ui.press("r", "3")
        await ui.until(lambda: ".." not in ui.text_of("CostTable"))
        english, _, korean = (len(ui.model.encode((SAMPLES / name[8:]).read_text("utf-8"))) for name in SOURCES)
        assert f"korean.txt {korean:,}" in " ".join(ui.text_of("CostTable").split())
        await ui.press("enter")
        shown = " ".join(ui.text_of("CostTable").split())
        assert f"korean.txt {korean / english:.2f}" in shown and "Gini" in shown
        assert shown.index("korean") < shown.index("english")
        await ui.press("m")
        assert "lossless" in ui.screen and "Rényi" not in ui.screen
        await ui.press("m")
        assert "Rényi" in ui.screen
