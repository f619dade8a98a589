"""A tour of every pane and dialog: in a made-up language nothing is left in English, and in Chinese it all fits."""

import importlib
import json
import pkgutil
import re
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from driver import explorer
from planted import edit, untrain, write_sound_model
from pseudo import latin_words, pseudo, pseudo_language
from rich.cells import cell_len
from support import SAMPLES, sample_model
from textual.screen import ModalScreen

import tokui.ui
from tokui.analysis.check.finding import Code
from tokui.core.i18n import translated
from tokui.core.locales import use_locale
from tokui.core.options import options_of
from tokui.core.text import CLOSING
from tokui.corpus.options import Filters, ReadOptions
from tokui.formats.load import open_tokenizer
from tokui.formats.registry import TARGETS
from tokui.tasks.lessons.lesson_file import NAMES
from tokui.tokenizer.recipe import PRESETS, Recipe
from tokui.tuning.record import Ending, Figures, Samples, Tuning
from tokui.ui.lessons import ROWS
from tokui.ui.tabs.compare.tab import OFFERS
from tokui.ui.tabs.export.tab import ExportPane
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.line_panes import ListPane, TextPane
from tokui.ui.widgets.lines import width_of
from tokui.ui.widgets.pane import Pane

SMALL, LARGE = (80, 24), (140, 40)
TEXT, HELD_OUT, RECORDS, CHAT, FOLDER = "文.txt", "留.txt", "录.jsonl", "话.jsonl", "出"
BASE, MODEL, TYPED = "基", "模", "学习模型😀"
# Their rows are tokens, and a token may be a full stop.
SHOW_TOKENS = ("Chips", "Cuts", "PairsPane", "MergesPane", "PieceTable", "TokenList", "MergeTree")
ENGLISH_JOINT = "[。？！] [^ ─]|[\u4e00-\u9fff][,;:] "

NOT_WORDS = re.compile("|".join([
    r"\b(Enter|Esc|Tab|Shift|Home|End|Pageup|Pagedown|Delete|space)\b",  # Keys.
    r"[\w.]*\.(txt|jsonl?|html|toml|py|bin|pkl|pt|gguf|tiktoken|jinja)\b",  # Files.
    r"\b(English|EN)\b",  # The switch of language names it in English.
    r"--[a-z-]+",  # Flags.
    r"\b(tokui|transformers|tiktoken|llama\.cpp|nanochat|nanoGPT)\b",  # Programs.
    r"(\b|(?<=[^\x00-\x7f]))[0-9A-F]+(\b|(?=[^\x00-\x7f]))",  # Bytes and code points.
    r"\b(wordpiece|unigram)\b",  # Tokenizers, by the names that `-t` takes.
    r"\b(kB|utf-8|uint16)\b",  # Units and encodings.
    r"<\|\w+|<unk>|\[[A-Z]+\]",  # Special tokens.
]))  # fmt: skip


@pytest.fixture(autouse=True)
def files(colour_terminal):
    """With no Latin letter in them."""
    lines = re.sub("[A-Za-z]", "", (SAMPLES / "chinese.txt").read_text("utf-8")).split("\n")
    lines = [line for line in lines if len(line) > 30][:30]
    Path(TEXT).write_text("\n".join(lines), "utf-8")
    Path(HELD_OUT).write_text(lines[0][::-1], "utf-8")
    records = ({"正文": line, "题": line[:4]} for line in [*lines, *lines[:3], "好"])
    Path(RECORDS).write_text("\n".join(map(json.dumps, records)), "utf-8")
    turns = [{"role": "user", "content": "你好"}, {"role": "assistant", "content": "你好😀"}]
    Path(CHAT).write_text(json.dumps({"messages": turns}), "utf-8")


@pytest.fixture
def base(files):
    sample_model("classroom.txt", "gpt4").export(BASE)
    write_sound_model(Path(MODEL))
    edit(Path(MODEL, "generation_config.json"), eos_token_id=0)
    untrain(Path(MODEL), open_tokenizer(MODEL).encode("#"))


async def visit(ui, look, *stops):
    """Each stop is keys, with spaces between them."""
    for keys in stops:
        await ui.press(*keys.split())
        look(ui)


async def tour_of_training(ui, look):
    await visit(ui, look, "", "l", "l s", "s n n down enter x", "c", "l", "l r", "s", "s /", "无 无", "escape i")
    await ui.paste(TYPED)
    await visit(ui, look, "escape", "w home", "end", "escape g", "? enter", "escape b", "escape 2", "s", "f", "f")


async def tour_of_dialogs(ui, look):
    await visit(ui, look, "A", "escape d", "escape f9", "escape ?", "escape ctrl+p", "escape")


async def tour_of_comparing(ui, look):
    await visit(ui, look, "n s", "3", "a", "escape W U i")
    await ui.paste(TYPED)
    await visit(ui, look, "escape", "l")
    await ui.type(CHAT)
    await visit(ui, look, "enter", "c v 2")


async def tour_of_exporting(ui, look):
    await visit(ui, look, "n 5", "f", "down", "down", "down", "escape c", "escape h", "escape e")
    await ui.type(FOLDER)
    await visit(ui, look, "enter", "n enter", "enter", "a", "enter")


async def tour_of_a_corpus(ui, look):
    await visit(ui, look, "4", "r escape tab")
    for _ in range(ui.app.focused.length()):
        await visit(ui, look, "down")
    await visit(ui, look, "home down enter", "escape tab", "down enter", "c")


async def tour_of_extending(ui, look):
    await visit(ui, look, "", "w", "escape n l", "l r", "l", "l w end", "escape 2", "4", "5", "m", "enter")


async def tour_of_tuning(ui, look):
    """The figures are given, since this test has no PyTorch."""
    await ui.press("e")
    await ui.type("调")
    await visit(ui, look, "enter")
    begun = Tuning(20, "cpu", 9000, 90)
    going = replace(begun, original=1.5, curve=((0, 3.0), (512, 2.0)), samples=Samples("学", "习", "模型"))
    ended = replace(going, ending=Ending.BUDGET, english=Figures(1, 1, 1))
    for changes in (
        *({"tuning": tuning} for tuning in (begun, going, ended)),
        {"tuning": None, "export": replace(ui.scene.export, tuning=ended)},
    ):
        ui.store.post(partial(ui.store.change, **changes))
        await ui.settle()
        look(ui)


async def tour_without_a_corpus(ui, look):
    await visit(ui, look, "", "1", "2", "3", "c", "5")


async def tour_of_languages(ui, look):
    await visit(ui, look, "", "n n n s", "s", "3", "enter", "m", "m")


async def tour_of_the_pager(ui, look):
    await visit(ui, look, "", "right", "i", "i c", "x", "m down", "escape /", "无 无 enter", "n", ":", "escape s")
    await ui.type(BASE)
    await visit(ui, look, "enter", "D", "G", "?", "escape ]", "c", ":", "escape ]", "a", "escape")


async def tour_of_checking(ui, look):
    await visit(ui, look, "escape 2 f", "c")


TOURS = [
    (tour_of_training, [TEXT]),
    (tour_of_training, [TEXT, "--algorithm", "wordpiece", "--score", "likelihood"]),
    (tour_of_training, [TEXT, "--algorithm", "unigram", "--vocab-size", 700]),
    (tour_of_dialogs, [TEXT]),
    (tour_of_comparing, [TEXT, "--holdout", HELD_OUT]),
    (tour_of_exporting, [TEXT]),
    (tour_of_a_corpus, [RECORDS, "--clean"]),
    (tour_of_extending, [TEXT, "--base", BASE, "--add", 20, "--term", "模型", "--term", "好，好"]),
    (tour_of_tuning, [TEXT, "--base", BASE]),
    (tour_without_a_corpus, []),
    (tour_of_languages, [TEXT, HELD_OUT]),
    (tour_of_languages, [TEXT, HELD_OUT, "--fair"]),
    (tour_of_the_pager, ["view", TEXT, RECORDS, CHAT, "-t", BASE]),
    (tour_of_checking, ["-t", MODEL]),
]


def widgets_of(ui):
    return [widget for widget in ui.app.screen._compositor.visible_widgets if widget is not ui.app.screen]


def rows_of(widget):
    """All that it shows, and all that it would show if it were scrolled."""
    width = widget.size.width
    rows = [widget.render_line(y).text for y in range(widget.size.height)]
    if isinstance(widget, TextPane):
        rows += ["".join(part.text for part in line) for line in widget.content(width)]
    elif isinstance(widget, ListPane):
        rows += ["".join(part.text for part in widget.row(y, width - 1)) for y in range(min(60, widget.length()))]
    return rows


def titles_of(widget):
    return [str(title) for title in (widget._border_title, widget._border_subtitle) if title]


def names_in(widget):
    """The words in Latin letters that it may show, and no other widget may: each is typed so, or is someone's text."""
    options = [option for holder in (Recipe, ReadOptions, Filters) for option in options_of(holder).values()]
    spelled = [choice for option in options for choice in option.kind.choices if choice not in ("on", "off")]
    names = {
        "SettingsPane": " ".join([*PRESETS, *spelled]),  # As on the command line.
        "FileList": "samples out",
        "LessonList": " ".join(NAMES),  # For `tokui learn NAME`.
        "OptionList": " ".join([*OFFERS, *TARGETS]),
        "Chips": "GRINNING FACE",  # Unicode names characters only in English.
        "CursorLines": "IDEOGRAPHIC FULL STOP",
        "Findings": " ".join([*Code, "extend -o mended"]),  # Stable codes, and a command.
        "PairsPane": "ab",  # As in count(ab).
        "ChatPane": "system user assistant You are a helpful assistant",  # The template's.
        "PagedText": "system user assistant You are a helpful assistant",
        "TextField": "user assistant",
        "InputField": "char out samples",  # First values.
    }
    if isinstance(widget, ExportPane) and widget.scene.run:
        return latin_words(f"enc = {widget.code()}")
    return latin_words(names.get(type(widget).__name__, ""))


def english_in(ui):
    found = set()
    for widget in widgets_of(ui):
        names = names_in(widget)
        for row in [*titles_of(widget), *rows_of(widget)]:
            for word in latin_words(NOT_WORDS.sub(" ", row)) - names:
                found.add((type(widget).__name__, word))
    return found


def misfits_in(ui):
    found = set()
    for widget in widgets_of(ui):
        name = type(widget).__name__
        found.update(
            (name, "is cut", title) for title in titles_of(widget) if cell_len(title) > widget.region.width - 6
        )
        rows = [] if name in SHOW_TOKENS else [row.rstrip() for row in rows_of(widget)]
        found.update((name, "starts badly", row) for row in rows if re.match(f" *[{CLOSING}]", row))
        found.update((name, "has an English joint", row) for row in rows if re.search(ENGLISH_JOINT, row))
        if name in ("HelpLine", "Timeline", "StatusBar"):
            found.update((name, "is cut", row) for row in rows if ".." in row)
        if isinstance(widget, ListPane) and widget.length():
            room = widget.size.width - 1
            found.update(
                (name, "has a heading cut", str(line)) for line in widget.heading(room) if width_of(line) > room
            )
    return found


def subclasses(kind):
    return {found for child in kind.__subclasses__() for found in (child, *subclasses(child))}


def views_of_the_app():
    for module in pkgutil.walk_packages(tokui.ui.__path__, "tokui.ui."):
        importlib.import_module(module.name)
    return {kind for kind in subclasses(Pane) | subclasses(ModalScreen) if kind.__module__.startswith("tokui.")}


def places_that_prompt():
    lines = (
        (path, number, line)
        for path in Path(tokui.ui.__file__).parent.rglob("*.py")
        for number, line in enumerate(path.read_text("utf-8").split("\n"), 1)
    )
    return {(path, number) for path, number, line in lines if re.search(r"(?<!class )\bPrompt\(", line)}


async def play(ui, look):
    """Predict rightly and wrongly by turns, and press what each page asks for."""
    for number, page in enumerate(ui.scene.bookmark.lesson.pages):
        if page.ask:
            assert ui.scene.bookmark.part == "ask"
            look(ui)
            choice = (page.choices.index(page.answer) + number % 2) % len(page.choices)
            await ui.press(*["right"] * (choice + 1), "enter")
        if page.do:
            assert ui.scene.bookmark.part == "do"
            look(ui)
            await ui.press(*keys_for(page, ui.scene.run.step))
        assert (ui.scene.bookmark.number, ui.scene.bookmark.part) == (number, "say")
        look(ui)
        await ui.press("escape", "enter")


def keys_for(page, step):
    """By what the translated page names, as a learner would. One that lost a key or a word cannot be played."""
    text, end = translated(page.do), page.end
    named = re.search(r"(?<![A-Za-z])[wigbr](?![A-Za-z])|[←→]", text)[0]
    if named == "w":
        assert end.token in text
        return ["w", "home", *["right"] * (3 if "→" in text else 0)]
    if named == "i":
        return ["i", *("space" if key == " " else key for key in text.rpartition("：")[2])]
    if named == "g":
        return ["g", *re.findall(r"\d+", text)[-1], "enter"]
    if named in "←→":
        return [{"←": "left", "→": "right"}[named]] * (2 if end.step is None else abs(end.step - step))
    return [named]


@pytest.mark.slow
async def test_no_pane_or_dialog_is_left_in_english(base, monkeypatch):
    english, seen, prompted, start = set(), set(), set(), Prompt.__init__

    def look(ui):
        english.update(english_in(ui))
        seen.update(kind for widget in [ui.app.screen, *widgets_of(ui)] for kind in type(widget).__mro__)

    def start_and_note(*arguments):
        caller = sys._getframe(1)
        prompted.add((Path(caller.f_code.co_filename), caller.f_lineno))
        start(*arguments)

    monkeypatch.setattr(Prompt, "__init__", start_and_note)
    with pseudo_language():
        for tour, arguments in TOURS:
            async with explorer(*arguments) as ui:
                await tour(ui, look)
        for algorithm in ("bpe", "unigram"):
            async with explorer(TEXT, "--algorithm", algorithm, size=LARGE) as ui:
                await visit(ui, look, "", "n n n", "2", "3", "4", "5")
        async with explorer("learn", "ties") as ui:
            await visit(ui, look, "", "enter", "enter", "right enter", "enter", "b", "f7 f8", "tab", "f9")
    assert not english, sorted(english)
    assert views_of_the_app() - seen == set(), "Add these to a tour."
    assert places_that_prompt() - prompted == set(), "Add these to a tour."


async def test_a_word_that_is_not_from_the_catalogue_is_found():
    with pseudo_language():
        async with explorer(TEXT) as ui:
            assert pseudo("Next pair") in ui.screen and not english_in(ui)
            await Prompt("Unmarked", str).show(ui.app)
            await ui.settle()
            assert {word for _, word in english_in(ui)} == {"Unmarked"}


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
async def test_no_lesson_is_left_in_english(name):
    """The panes under the card show its corpus, which may be English."""
    with pseudo_language():
        async with explorer("learn", name) as ui:
            while True:
                bookmark = ui.scene.bookmark
                assert not {word for widget, word in english_in(ui) if widget == "LessonCard"}
                if bookmark.is_on_last_page and bookmark.part == "say":
                    break
                await ui.press(*(["escape", "enter"] if bookmark.part == "say" else ["f8"]))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("字" * 19 + "。”完", ["字" * 18, "字。”完"]),
        ("字" * 18 + "。”完", ["字" * 17, "字。”完"]),
        ("字" + "。" * 20, ["字" + "。" * 18, "。。"]),
    ],
)
async def test_closing_punctuation_takes_a_token_to_the_next_row_of_the_text(text, rows):
    Path(TEXT).write_text(text, "utf-8")
    async with explorer(TEXT) as ui:
        assert ui.text_of("CorpusText").split() == rows
        await ui.press("tab", "tab", "down")
        assert ui.text_of("CorpusText").split() == rows[1:]


async def test_a_dialog_fills_its_lines_with_chinese():
    async with explorer(TEXT) as ui:
        await Prompt("id " + "字" * 27 + "，" + "字" * 28 + "，再问？", str).show(ui.app)
        await ui.settle()
        rows = [row.rstrip() for row in rows_of(ui.app.screen.query("Prose").first())]
        assert rows == ["id " + "字" * 26, "字，" + "字" * 27, "字，再问？"]


@pytest.mark.slow
@pytest.mark.parametrize(("tour", "arguments"), TOURS)
async def test_chinese_fits(base, tour, arguments):
    use_locale("zh")
    misfits = set()
    async with explorer(*arguments) as ui:
        await tour(ui, lambda ui: misfits.update(misfits_in(ui)))
    assert not misfits, sorted(misfits)


@pytest.mark.parametrize("name", [NAMES[1], *(pytest.param(n, marks=pytest.mark.slow) for n in NAMES if n != NAMES[1])])
async def test_a_lesson_fits_and_can_be_played_in_chinese(name):
    def look(ui):
        bookmark, card = ui.scene.bookmark, ui.app.lesson_card
        text, shown = getattr(bookmark.page, bookmark.part), "".join(ui.text_of("LessonCard").split())
        assert translated(text) != text and "".join(translated(text).split()) in shown
        for choice in bookmark.page.choices if bookmark.part == "ask" else ():
            assert "".join(translated(choice).split()) in shown
        assert card.size.height == ROWS and card.region.bottom <= ui.app.tab.region.y
        subject = "CostBars" if ui.scene.run.languages else "CorpusText"
        assert ui.app.tab.query_one(subject).size.height >= 3 or ui.app.focused.has_class("searching")
        assert not bookmark.has_strayed and not ui.notice and not misfits_in(ui)

    use_locale("zh")
    async with explorer("learn", name) as ui:
        await play(ui, look)
        assert ui.app.screen.query("LessonList")
