import re
from pathlib import Path

import pytest
from support import ROOT

from tokui.core.errors import TokuiError
from tokui.tasks.lessons.lesson_file import FOLDER, NAMES, built_in_lessons, built_in_messages, find_lesson

START = '[[page]]\nsay = "Look."\nset.corpus = "samples/classroom.txt"\n'
QUESTION = START + 'ask = "Which?"\n'


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def lesson_of(text, encoding="utf-8"):
    Path("own.toml").write_bytes(text.encode(encoding))
    return find_lesson("own.toml")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "It has no pages"),
        ("title = ", "not valid TOML"),
        ('[page]\nsay = "x"', "Begin each with [[page]]"),
        ("page = [1]", "page takes a table"),
        ('[[page]]\nsay = "x"', "Page 1: The first page needs a corpus"),
        (START + "[[page]]\nset.step = 1", "Page 2: Every page needs say"),
        (START + 'choice = ["a"]', "Did you mean choices?"),
        (START + 'SAY = "Twice."', "two spellings"),
        (START + "set.step = -1", "step takes a whole number"),
        (START + "set.step = true", "step takes a whole number"),
        (START + "set.text = 3", "text takes a text"),
        (START + 'set.tab = "pairs"', "There is no tab"),
        (START + 'set.corpus_text = "a"', "but not both"),
        (START + 'set.recipe.level = "word"', "level"),
        (START + 'set.recipe.chat_template = "a.jinja"', "chat_template"),
        (START + 'do = "Step."', "do and wait go together"),
        (START + 'do = "Step."\nwait.step = 0', "not so yet"),
        (START + 'hide_table = "yes"', "true or false"),
        (START + f'do = "{"x" * 281}"', "Make it two pages"),
        (START.replace("samples/classroom", "lost"), "There is no corpus 'lost.txt'"),
        (QUESTION, "all of ask, choices and answer"),
        (QUESTION + 'choices = "a, b"\nanswer = "a"', "choices takes a list"),
        (QUESTION + 'choices = ["a", "a"]\nanswer = "a"', "different texts"),
        (QUESTION + 'choices = ["a", "b"]\nanswer = 1', "not one of the choices"),
    ],
)
def test_a_faulty_lesson_gets_one_line(text, problem):
    with pytest.raises(TokuiError, match=rf"^own\.toml: .*{re.escape(problem)}.*$"):
        lesson_of(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_lesson_reads_the_same_as_windows_saves_it(encoding):
    text = START.replace("Look.", "请看左边的表格，它统计了每一对相邻的字出现的次数。")
    assert lesson_of(text.replace("\n", "\r\n"), encoding) == lesson_of(text)


def test_a_corpus_lies_beside_its_lesson():
    Path("class").mkdir()
    Path("class/poem.txt").write_text("la la", "utf-8")
    Path("class/ties").write_text(START.replace("samples/classroom", "poem"), "utf-8")
    assert find_lesson("class/ties").pages[0].start.corpus == (str(Path("class/poem.txt").absolute()),)


def test_a_wrong_name_gets_the_right_ones():
    with pytest.raises(TokuiError, match="merges, ties"):
        find_lesson("tie")


def test_every_shipped_lesson_is_listed_with_all_its_texts():
    assert {path.stem for path in FOLDER.rglob("*.toml")} == set(NAMES)
    for lesson in built_in_lessons():
        page = next(page for page in lesson.pages if page.ask)
        assert {lesson.title, page.ask, page.answer, page.do, page.say} <= set(built_in_messages())


def test_the_manuals_lesson_is_one():
    text = (ROOT / "docs" / "learning.md").read_text("utf-8").split("```toml\n")[1].split("```")[0]
    assert lesson_of(text).pages[0].answer == "l + o"
