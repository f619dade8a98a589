import threading

from driver import explorer
from support import HANG, merged_texts, write_jsonl

from tokui.analysis.vocab import VocabTable

CLASSROOM = "samples/classroom.txt"


def listed(ui):
    return [row[1:].split()[1] for row in ui.text_of("TokenList").splitlines()[1:] if row]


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


async def test_flags_find_parts_of_characters_long_tokens_and_tokens_from_one_word(tmp_path):
    corpus = write_jsonl(tmp_path / "c.jsonl", ["点击这里免费领取"] * 9 + ["ab", "abc", "abd"])
    async with explorer(corpus, "--preset", "gpt4", size=(160, 48)) as ui:
        await ui.press("r", "2", "f", "f")
        assert all("partial" in row for row in ui.text_of("TokenList").splitlines()[1:] if row)
        await ui.press("f")
        assert listed(ui)[0] == "点击这里免费领取"
        await ui.press("f")
        assert "点击这里免费领取" in listed(ui) and "ab" not in listed(ui)


async def test_keys_are_answered_while_a_large_vocabulary_is_filtered(published, monkeypatch):
    select, may_end, threads = VocabTable.select, threading.Event(), set()

    def held_select(catalogue, query, monitor):
        threads.add(threading.current_thread())
        if query.text and threading.current_thread() is not threading.main_thread():
            may_end.wait(HANG)
        return select(catalogue, query, monitor)

    monkeypatch.setattr(VocabTable, "select", held_select)
    async with explorer("-t", published("gpt2").name) as ui:
        await ui.press("escape", "2")
        before = listed(ui)
        ui.send("/", *"hello", "enter", "y")
        await ui.until(lambda: "still being listed" in ui.screen or threading.main_thread() in threads)
        assert threading.main_thread() not in threads
        assert "hello" in ui.screen and listed(ui) == before[:-1]  # The notice has taken a line.
        may_end.set()
        await ui.settle()
        assert listed(ui) == ["hello", "␣hello"]


async def test_all_that_a_filter_shows_are_banned_in_one_action_which_can_be_taken_back():
    async with explorer(CLASSROOM, "--term", "模度") as ui:
        await ui.press("r", "2")
        before = merged_texts(ui.model)
        for typed in ("re:深.", "script:han"):
            await ui.answer("/", typed)
            await ui.press("X", "enter")
            assert "深度" not in merged_texts(ui.model)
            await ui.press("z")
            assert merged_texts(ui.model) == before
        await ui.answer("/", "re:(")
        assert "no regular expression" in ui.screen
        await ui.press("1", "l")
        assert "模度" in ui.text_of("ChoiceList") and "0 times" in ui.text_of("ChoiceList")
