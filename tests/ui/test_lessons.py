"""Every lesson is played by its keys, and what it says is checked against the trainer."""

import logging
import random
from pathlib import Path

import pytest
from driver import explorer
from support import merged_texts, sample_model

from tokui.core.locales import use_locale
from tokui.core.text import token_label
from tokui.runs.run_file import read_run
from tokui.tasks.lessons import lesson_file
from tokui.tasks.lessons.lesson_file import NAMES
from tokui.ui.lessons import ROWS
from tokui.ui.tabs import TABS

CLASSROOM = "samples/classroom.txt"


def cut(ui):
    return " ".join(token_label(token.data) for token in ui.scene.tokenized.tokens)


def ids(ui):
    return [token.id for token in ui.scene.tokenized.tokens]


def last_pair(ui):
    run = ui.scene.run
    return " + ".join(token_label(run.vocabulary.data(token)) for token in run.history[run.step - 1][:2])


def card(ui):
    return " ".join(ui.text_of("LessonCard").split())


def assert_whole_and_on_track(ui):
    bookmark, pane = ui.scene.bookmark, ui.app.lesson_card
    text = getattr(bookmark.page, bookmark.part)
    assert "".join(text.split()) in "".join(card(ui).split())
    assert pane.size.height == ROWS and pane.region.bottom <= ui.app.tab.region.y
    shown = "CostBars" if ui.scene.run.languages else "CorpusText"
    assert ui.app.tab.query_one(shown).size.height >= 3 or ui.app.focused.has_class("searching")
    assert not bookmark.has_strayed and not ui.notice


async def page(ui, *keys, answer=None, says=()):
    """Predict, press the keys, and check the page. `answer` and `says` come from the scene, once that is there."""
    bookmark = ui.scene.bookmark
    if ask := bookmark.page.ask:
        assert_whole_and_on_track(ui)
        assert all(choice in card(ui) for choice in bookmark.page.choices)
        ui.send(*["right"] * (bookmark.page.choices.index(bookmark.page.answer) + 1))
        await ui.press("enter")
    if bookmark.page.do:
        assert ui.scene.bookmark.part == "do"
        assert_whole_and_on_track(ui)
        for burst in keys:
            assert ui.scene.bookmark.part == "do"
            ui.send(*([burst] if burst in ("right", "left", "home", "enter") else burst))
            await ui.settle()
    assert ui.scene.bookmark.part == "say"
    assert_whole_and_on_track(ui)
    if ask:
        assert f"Right: {answer()}" in card(ui)
    for figure in says and says():
        assert figure in card(ui)


async def turn(ui):
    await ui.press(*(["enter"] if ui.app.lesson_card.has_focus else ["escape", "enter"]))


async def play_merges(ui):
    await page(ui)
    await turn(ui)
    await turn(ui)
    assert len(ids(ui)) == 7 and ui.scene.run.vocabulary.size == 16
    assert "Next pair" not in ui.screen and not ui.scene.marked
    await page(
        ui,
        "right",
        answer=lambda: last_pair(ui),
        says=lambda: [f"{ui.scene.run.history[0].count} times", f"id, {ids(ui)[2]}", f"to {ui.model.vocab_size}"],
    )
    await turn(ui)
    await page(ui, "right", says=lambda: [last_pair(ui)])
    await turn(ui)
    await page(ui, "right", says=lambda: [merged_texts(ui.model)[-1], f"now {len(ids(ui))}"])
    await turn(ui)
    await page(ui, "right", answer=lambda: last_pair(ui))
    assert [merge.count for merge in ui.model.merges] == [3, 2, 2, 2] and ui.model.stopped == "min_frequency"
    await turn(ui)
    await page(ui, "w")
    assert all(f"step {step}: " in ui.text_of("Chips") for step in (1, 3, 4))


async def play_ties(ui):
    assert [pair.count for pair in ui.scene.run.candidates[:4]] == [2, 2, 2, 1]
    id_of = dict(zip(cut(ui).split(), ids(ui), strict=True))
    await page(ui)
    await turn(ui)
    await page(ui, "right", answer=lambda: last_pair(ui), says=lambda: [f"{c} has id {id_of[c]}" for c in "模深"])
    await turn(ui)
    await page(ui, "right", answer=lambda: last_pair(ui), says=lambda: [f"度 has id {id_of['度']}"])
    await turn(ui)
    await page(ui, "right", "right", answer=lambda: "Yes" if "深度" in merged_texts(ui.model) else "No")


async def play_unknown(ui):
    await page(ui, says=lambda: [f"{len(ui.scene.run.alphabet)} different"])
    await turn(ui)
    await page(ui, "i", "cat", answer=lambda: ids(ui)[:3] == [0, 0, 0] and "Three unknowns")
    cat, size = ids(ui), ui.model.vocab_size
    await turn(ui)
    await page(ui, "i", "dog", answer=lambda: "No" if ids(ui) == cat else "Yes")
    await turn(ui)
    await page(
        ui,
        "i",
        "cat",
        answer=lambda: "Yes" if ui.scene.tokenized.unknown else "No",
        says=lambda: [f"{ui.model.vocab_size - size} more"],
    )
    assert ui.model.decode(ids(ui)) == "cat"


async def play_bytes(ui):
    assert "classroom recipe" not in ui.screen
    await page(ui, says=lambda: [f"{len(ids(ui))} tokens"])
    from_characters = sample_model("classroom.txt", "default")
    from_characters.step()
    assert merged_texts(from_characters) == ["学习"]
    await turn(ui)
    await page(ui, "b", answer=lambda: len(ids(ui)))
    assert cut(ui) == "<E5> <AD> <A6> <E4> <B9> <A0>"
    await turn(ui)
    await page(ui, *["right"] * 5, answer=lambda: cut(ui) == "学习" and ui.scene.run.step)
    await turn(ui)
    await page(ui, *["left"] * 4, answer=lambda: last_pair(ui) == "<A6> + <E4>" and "No")


async def play_size(ui):
    def gain(since):
        run = ui.scene.run
        before = run.origin.characters / run.tokens_at(since)
        return [f"{run.chars_per_token:.2f}", f"{run.chars_per_token - before:.2f}"]

    await page(ui, says=lambda: [f"{len(ids(ui))} tokens", gain(0)[0]])
    await turn(ui)
    await page(ui, "g100", "enter", says=lambda: [f"{len(ids(ui))} tokens", *gain(0)])
    await turn(ui)
    await page(
        ui, "g200", "enter", answer=lambda: f"To about {ui.scene.run.chars_per_token:.1f}", says=lambda: gain(100)
    )
    await turn(ui)
    await page(ui, "r", says=lambda: [f"{ui.model.vocab_size:,} tokens", f"just {len(ids(ui))}"])
    await turn(ui)
    await page(ui, "i", "zebra kiwis", answer=lambda: len(ids(ui)) >= 6 and "6 or more")


async def play_algorithms(ui):
    await page(ui, "r")
    assert cut(ui) == "she</w> is</w> r er ea d ing</w> words</w>" and ui.model.vocab_size == 400
    await turn(ui)
    await page(ui, "r", answer=lambda: f"With {cut(ui).split()[2]}")
    tokens = {ui.scene.run.vocabulary.marked(token) for token in range(400)}
    assert {b"r", b"re"} <= tokens and len(ids(ui)) == 8
    assert b", ".join(map(ui.scene.run.vocabulary.marked, ids(ui)[2:7])).decode() in card(ui)
    await turn(ui)
    seeds = ui.model.vocab_size
    await page(ui, "r", answer=lambda: seeds > 2000 and "Lower it", says=lambda: [f"to {ui.model.vocab_size}"])
    await turn(ui)
    await page(ui, "w", *["right"] * 3, says=lambda: [", ".join(cut(ui).split()[2:5]), f"{len(ids(ui))} tokens"])


async def play_languages(ui):
    def costs():
        return ui.scene.run.languages.costs_by_name

    await page(ui)
    await turn(ui)
    await page(ui, "r", answer=lambda: max(costs(), key=costs().get))
    plain = costs()
    await turn(ui)
    await page(ui, "right", answer=lambda: ui.scene.run.languages.names[ui.scene.run.history[0].language])
    await turn(ui)
    await page(ui, "r")
    gains = {name: plain[name] - cost for name, cost in costs().items()}
    assert ui.scene.run.languages.worst_over_best < 1.02
    assert max(gains, key=gains.get) == "korean" and gains["chinese"] < 0


@pytest.mark.parametrize("name", [NAMES[0], *(pytest.param(name, marks=pytest.mark.slow) for name in NAMES[1:])])
async def test_a_lesson_is_true_and_fits(name):
    async with explorer("learn", name) as ui:
        await globals()[f"play_{name}"](ui)
        assert ui.scene.bookmark.is_on_last_page
        await turn(ui)
        await ui.press("enter")
        following = ui.scene.bookmark and ui.scene.bookmark.lesson.name
        assert following == (*NAMES, None)[NAMES.index(name) + 1]


@pytest.mark.slow
async def test_in_chinese_the_lesson_on_algorithms_is_on_chinese_text_and_true():
    use_locale("zh")
    async with explorer("learn", "algorithms") as ui:
        await ui.press("f12")  # The lesson keeps its text, and `page` reads English.
        await page(ui, "r")
        assert cut(ui) == "计 算 机 不 认 识 文字 </w>" and ui.model.vocab_size == 1100
        assert len(ui.scene.run.alphabet) > 1100 / 2
        await turn(ui)
        await page(ui, "r", answer=lambda: f"It takes {cut(ui).split()[1]}")
        marked = ui.scene.run.vocabulary.marked
        assert "##算".encode() in map(marked, range(1100)) and len(ids(ui)) == 5
        assert b",".join(map(marked, ids(ui))).decode() in card(ui).replace(" ", "")
        await turn(ui)
        seeds = ui.model.vocab_size
        await page(
            ui, "r", answer=lambda: 2000 < seeds < 3000 and "Lower it", says=lambda: [f"{ui.model.vocab_size:,}"]
        )
        await turn(ui)
        await page(ui, "w", "right", says=lambda: [f"{len(ids(ui))} tokens"])
        assert ",".join(cut(ui).split()) in card(ui).replace(" ", "")


@pytest.mark.slow
async def test_a_learner_who_strays_gets_back():
    async with explorer("learn") as ui:
        await ui.press("down", "enter", "enter", "enter")
        assert ui.scene.bookmark.part == "ask"  # Enter alone predicts nothing.
        await ui.click_on("( ) 深 + 度")
        for way_off in (["r"], ["2"], ["b"], ["tab", "down", "enter"]):
            await ui.press(*way_off)
            assert "F7" in card(ui) and ui.scene.bookmark.part == "do"
            await ui.press("f7")
            assert "F7" not in card(ui) and merged_texts(ui.model) == ["学习"] and ui.scene.tab == "train"
        await ui.press("f8")
        assert "Not quite. The answer: 模 + 型" in card(ui) and ui.scene.run.step == 2
        await ui.press("pageup")
        assert ui.scene.bookmark.number == 0 and ui.scene.run.step == 1
        assert ui.store.save() is None


async def test_the_learners_own_run_is_saved_and_comes_back():
    async with explorer(CLASSROOM) as ui:
        await ui.press("down", "enter", "i", "x", "escape", "2")
        own = ui.model
        await ui.click_on("F9 Lessons")
        await ui.press("enter", "n")
        assert merged_texts(ui.model) == ["学习"]
        assert read_run(ui.store.saver.checkpoint()) == own.saved_run()
        await ui.press("f9", "enter")
        assert ui.model is own and ui.scene.run.steered and (ui.scene.text, ui.scene.tab) == ("x", "vocabulary")
        assert "Next page" not in ui.screen


@pytest.mark.slow
async def test_a_corpus_that_is_opened_in_a_lesson_becomes_the_learners_run():
    Path("mine.txt").write_text("ab ab ab", "utf-8")
    async with explorer("learn", "merges") as ui:
        await ui.answer("o", "mine.txt")
        await ui.press("n")
        assert "F7" in card(ui)
        await ui.press("f7")
        assert ui.scene.run.origin.name == "classroom.txt"
        await ui.press("f9", "enter")
        assert merged_texts(ui.model) == ["ab"]


@pytest.mark.slow
async def test_a_teachers_text_stays_text():
    words = "[/] {x} {0!r:{ [b]"
    Path("own.toml").write_text(
        f'title = "{words}"\n[[page]]\nset.corpus_text = "low low lower"\ndo = "{words}\\u001b[2J"\n'
        'wait = { step = 99, tab = "vocabulary" }\nsay = "Done."\n'
        '[[page]]\nset.corpus = "empty.txt"\nsay = "Never shown."',
        "utf-8",
    )
    Path("empty.txt").touch()
    async with explorer("learn", "own.toml") as ui:
        assert ui.screen.count(words) == 2 and "\x1b" not in ui.screen
        await ui.press("r", "2")
        assert card(ui) == "Done." and merged_texts(ui.model)[-1] == "low</w>"
        await turn(ui)
        assert ui.scene.bookmark is None and "empty.txt" in ui.notice


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0])
async def test_no_keys_in_a_lesson_cost_the_learner_their_run(caplog, seed):
    caplog.set_level(logging.DEBUG, logger="tokui")
    chance = random.Random(seed)
    keys = [*"nprbwsclxCt123", "space", "tab", "up", "pageup", "f7", *["left", "right", "enter", "escape", "f8"] * 3]
    async with explorer(CLASSROOM) as ui:
        await ui.press("down", "enter")
        own, saved = ui.model, ui.model.saved_run()
        for turn in range(len(NAMES)):
            await ui.press("f9", "home", *["down"] * turn, "enter")
            for key in chance.choices(keys, k=40):
                if ui.scene.bookmark.is_on_last_page:
                    break
                ui.send(key)
                await ui.until(lambda: not ui.app.message_queue_size)
            await ui.press("escape", "escape", "f7")
            assert ui.scene.bookmark.corpus and not ui.scene.bookmark.has_strayed and ui.app.lesson_card.has_focus
        await ui.press("f9", "enter")
        assert ui.model is own and own.saved_run() == saved
    assert not [record for record in caplog.records if record.exc_info]


def test_a_lesson_can_name_every_tab():
    assert tuple(TABS) == lesson_file.TABS
