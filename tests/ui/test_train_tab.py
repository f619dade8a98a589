from threading import Event

import pytest
from driver import explorer
from support import HANG, merged_texts, write_jsonl

from tokui.training.bpe.trainer import BpeTrainer
from tokui.ui.state import worker
from tokui.ui.widgets.colours import palette_of

CLASSROOM, CHINESE = "samples/classroom.txt", "samples/chinese.txt"


def marked(ui):
    backgrounds = [style.bgcolor for style in palette_of(ui.app).marked]
    return [segment.text for segment in ui.styled("CorpusText") if segment.style.bgcolor in backgrounds]


async def test_three_steps_on_the_classroom_sample_give_the_textbook_tokens():
    async with explorer(CLASSROOM) as ui:
        await ui.press("n", "right", "n", "i")
        await ui.type("深度学习模型需要训练数据")
        assert merged_texts(ui.model) == ["学习", "模型", "深度"]
        assert ui.shown_tokens == ["深度", "学习", "模型", "需", "要", "训", "练", "数", "据", "</w>"]
        assert ui.shown_ids == ui.model.encode("深度学习模型需要训练数据")
        assert "12 characters, 10 tokens" in ui.screen
        assert "深 + 度 > 深度" in ui.text_of("MergesPane").splitlines()[0]


async def test_the_table_marks_ties_new_pairs_and_fallen_counts():
    async with explorer(CLASSROOM) as ui:
        rows = ui.text_of("PairsPane").splitlines()[1:]
        assert rows[0].split()[:4] == [">学", "+", "习", "3"]
        assert [row.split()[3:5] for row in rows[1:4]] == [["tie", "2"]] * 3
        await ui.press("n")
        assert "度 + 学习 new tie 2" in " ".join(ui.text_of("PairsPane").split())


async def test_a_count_that_fell_shows_by_how_much(tmp_path):
    async with explorer(write_jsonl(tmp_path / "c.jsonl", ["abc"] * 2 + ["ab"] * 9 + ["bc"] * 3)) as ui:
        await ui.press("n")
        assert "b + c -2 3" in " ".join(ui.text_of("PairsPane").split())


async def test_each_step_is_explained_with_the_rule_that_decided():
    async with explorer(CLASSROOM) as ui:
        await ui.press("n")
        assert "学 + 习 won with 3, no tie. 3 tokens fewer." in ui.screen
        await ui.press("n")
        assert "模 + 型 won with 2, tied with 深 + 度 etc.: shorter wins, then lower ids." in ui.screen
        await ui.press("n")
        assert "深 + 度 won with 2, tied with 度 + 学习: shorter wins, 2 symbols to 3." in ui.screen


async def test_the_pair_under_the_cursor_is_marked_and_the_new_token_stands_out():
    async with explorer(CLASSROOM) as ui:
        assert marked(ui) == ["学", "习"] * 3
        await ui.press("n", "down")
        assert marked(ui) == ["深", "度"] * 2
        newest = palette_of(ui.app).newest.bgcolor
        assert [segment.text for segment in ui.styled("CorpusText") if segment.style.bgcolor == newest] == ["学习"] * 3


async def test_neighbours_that_the_split_parts_are_not_marked(tmp_path):
    async with explorer(write_jsonl(tmp_path / "c.jsonl", ["12 12", "3312"])) as ui:
        assert marked(ui) == ["1", "2"] * 2


async def test_keys_that_cannot_act_say_why():
    async with explorer(CLASSROOM) as ui:
        await ui.press("p")
        assert "no step to take back" in ui.notice
        await ui.press("r", "escape", "n")
        assert "--min-frequency 2" in ui.notice
        await ui.press("enter")
        assert ui.scene.run.history[-1].count == 1


async def test_keys_act_in_order_however_fast_they_come():
    async with explorer(CLASSROOM) as ui:
        await ui.type("nnnpinp")
        assert (ui.scene.run.step, ui.scene.text) == (2, "np")


async def test_go_to_a_step_a_size_a_merge_and_a_place_on_the_timeline():
    async with explorer(CHINESE, "--merges", "100") as ui:
        await ui.answer("g", "60")
        assert "step 60/≤100" in ui.screen
        await ui.answer("g", f"v{ui.scene.run.vocabulary.base_size + 30}")
        assert ui.scene.run.step == 30 and ui.shown_ids == ui.model.encode(ui.scene.text)
        await ui.press("tab", "down", "down", "enter")
        assert ui.scene.run.step == 28
        await ui.click_on("─ ≤100 ")
        assert ui.scene.run.step == 100
        await ui.answer("g", "soon")
        assert "not a whole number" in ui.screen
        await ui.press("escape")
        await ui.answer("g", "150")
        assert "step 150/150" in ui.screen


async def test_play_steps_until_the_end_and_has_a_speed():
    async with explorer(CLASSROOM) as ui:
        await ui.press("+", "+")
        assert "speed 50/s" in ui.screen
        await ui.press("space")
        await ui.until(lambda: not ui.scene.playing)
        assert ui.scene.run.step == 4


async def test_picks_and_bans_are_listed_and_can_be_taken_back():
    async with explorer(CLASSROOM) as ui:
        await ui.press("/")
        await ui.type("数据")
        await ui.press("enter", "enter", "escape", "x", "n")
        assert merged_texts(ui.model)[0] == "数据" and "学习" not in merged_texts(ui.model)
        await ui.press("l")
        assert ui.text_of("ChoiceList").split() == [">ban", "学习", "pick", "数", "+", "据", "step", "1"]
        await ui.press("enter", "enter")
        assert merged_texts(ui.model) == ["学习", "模型"]


async def test_banning_a_made_token_trains_on_without_it():
    async with explorer(CLASSROOM) as ui:
        await ui.press("n", "n", "n", "tab", "down", "x")
        assert merged_texts(ui.model) == ["学习", "深度", "深度学习"]


async def test_a_pick_that_would_discard_later_picks_asks_first():
    async with explorer(CLASSROOM) as ui:
        await ui.press("down", "enter", "p", "down", "down", "enter")
        assert "1 later pick" in ui.dialog
        await ui.press("escape", "n")
        assert ui.scene.run.history[0].picked and ui.scene.run.step == 1


async def test_contexts_count_the_neighbours():
    async with explorer(CLASSROOM) as ui:
        await ui.press("c")
        await ui.until(lambda: ui.scene.contexts)
        rows = {"".join(row.split()) for row in ui.text_of("Contexts").splitlines()[:3]}
        assert rows == {"1度学习很", "1|学习深", "1度学习模"}


async def test_the_text_scrolls_both_ways_and_jumps_to_occurrences(tmp_path):
    lines = [f"{number:03}" for number in range(100)]
    (tmp_path / "c.txt").write_text("\n".join([*lines, "zq zq " * 20, *lines]))
    async with explorer("c.txt") as ui:
        await ui.press("j")
        assert "zq zq" in ui.text_of("CorpusText")
        await ui.press("tab", "tab", "home", "down", "down", "down", "up")
        assert ui.text_of("CorpusText").startswith("002")
        await ui.press("end")
        assert ui.text_of("CorpusText").endswith("099")


async def test_one_long_line_scrolls_row_by_row(tmp_path):
    (tmp_path / "c.txt").write_text("".join(map(chr, range(0x4E00, 0x5600))), "utf-8")
    async with explorer("c.txt") as ui:
        rows = ui.text_of("CorpusText").splitlines()
        await ui.press("tab", "tab", "down", "down")
        assert ui.text_of("CorpusText").splitlines()[:-2] == rows[2:]


@pytest.mark.smoke
async def test_the_size_table_has_the_figures_of_the_corpus_and_of_held_out_text(tmp_path):
    held_out = "深度学习模型需要训练数据，我们没有一个问题。"
    (tmp_path / "held.txt").write_text(held_out, "utf-8")
    async with explorer(CHINESE, "--holdout", "held.txt") as ui:
        await ui.answer("g", "200")
        await ui.press("s")
        run = ui.scene.run
        figures = (
            f"{run.vocabulary.size:,} {run.chars_per_token:.2f} {len(held_out) / len(ui.model.encode(held_out)):.2f}"
        )
        assert figures in " ".join(ui.text_of("Sizes").split())
        assert "held out" in ui.screen and "│" in ui.text_of("Sizes")


@pytest.mark.parametrize("preset", ["minimind", "gpt4"])
async def test_byte_level_tokens_read_as_chinese(tmp_path, preset):
    async with explorer(write_jsonl(tmp_path / "c.jsonl", ["熊猫"] * 3), "--preset", preset) as ui:
        await ui.press("n")
        assert "<E7 86>" in ui.screen and "熊" in ui.text_of("CorpusText")
        await ui.press("r", "escape")
        assert "> 熊猫" in ui.screen and not set("\ufffdçĨ") & set(ui.screen)


async def test_a_run_shows_progress_takes_keys_and_can_be_stopped(monkeypatch):
    advance, released = BpeTrainer.advance, Event()
    monkeypatch.setattr(worker, "FRAME", 0)
    monkeypatch.setattr(
        BpeTrainer, "advance", lambda self, _: (self.step < 5 or released.wait(HANG)) and advance(self, 1)
    )
    async with explorer(CHINESE) as ui:
        ui.send("r")
        await ui.until(lambda: "Merging" in ui.screen and "Esc Stop" in ui.screen)
        ui.send("x")
        await ui.until(lambda: "Busy" in ui.notice)
        ui.send("n", "n", "i", "好", "escape")
        await ui.until(lambda: ui.scene.text == "好" and ui.app.focused is ui.app.tab.first_focus())
        released.set()
        await ui.settle()
        assert 0 < ui.scene.run.step <= 6 and ui.scene.progress is None


BURSTS = ["down enter p enter", "down down enter n p p down enter", "n down enter p x", "down n p x"]


@pytest.mark.parametrize("keys", BURSTS)
async def test_a_burst_of_steering_keys_does_what_the_same_keys_do_slowly(keys):
    def outcome(ui):
        return ui.scene.run.step, ui.scene.run.history, ui.scene.run.picks, ui.scene.run.bans, ui.dialog

    async with explorer(CLASSROOM) as ui:
        await ui.press(*keys.split())
        slowly = outcome(ui)
    async with explorer(CLASSROOM) as ui:
        ui.send(*keys.split())
        await ui.settle()
        assert outcome(ui) == slowly


async def test_a_pick_that_was_taken_back_in_the_same_burst_is_not_lost_without_a_question():
    async with explorer(CLASSROOM) as ui:
        ui.send("down", "enter", "p", "enter")
        await ui.settle()
        assert "1 later pick" in ui.dialog and ui.scene.run.history[0].picked
