from threading import Event

import pytest
from support import model_of

from tokui.analysis.vocab import JunkFlag, SortOrder, VocabQuery, VocabTable
from tokui.core.errors import Cancelled
from tokui.core.progress import SILENT, Monitor
from tokui.core.text import is_partial


@pytest.fixture(scope="module")
def table():
    model = model_of(["abc"] * 5 + ["xy"] * 3 + ["x"] * 4)
    model.run()
    run = model.snapshot()
    return VocabTable(run.tokenizer, run)


def texts(table, **query):
    return [table.data(token) for token in table.select(VocabQuery(**query), SILENT).tokens]


def test_each_sort_has_its_order(table):
    assert texts(table)[:3] == [b"xy", b"abc", b"ab"]
    assert texts(table, sort=SortOrder.ID)[-3:] == [b"ab", b"abc", b"xy"]
    assert texts(table, sort=SortOrder.COMMONEST)[:3] == [b"abc", b"x", b"xy"]
    assert texts(table, sort=SortOrder.RAREST)[-3:] == [b"xy", b"x", b"abc"]
    assert texts(table, sort=SortOrder.LONGEST)[0] == b"<|endoftext|>"


def test_the_token_that_was_asked_for_comes_before_those_that_hold_it(table):
    assert texts(table, text="ab") == [b"ab", b"abc"]
    assert texts(table, text=str(table.run.token_of(3))) == [b"xy"]


def test_only_a_merged_token_is_unused(table):
    assert texts(table, flag=JunkFlag.UNUSED) == [b"ab"]
    assert texts(VocabTable(table.tokenizer), flag=JunkFlag.UNUSED) == []


def test_every_code_has_its_own_words():
    assert len({flag.label for flag in JunkFlag} | {flag.explanation for flag in JunkFlag}) == 2 * len(JunkFlag)
    assert len({sort.label for sort in SortOrder}) == len(SortOrder)


def test_a_selection_that_is_no_longer_wanted_stops(table):
    cancel = Event()
    cancel.set()
    with pytest.raises(Cancelled):
        table.select(VocabQuery(), Monitor(cancel=cancel))


def test_a_repeated_clause_is_flagged_and_an_ordinary_word_is_not():
    model = model_of(["点击领取", "tokenizer", "사랑"] * 3 + ["学习好", "爱学习"])
    model.run()
    run = model.snapshot()
    flagged = [data.decode() for data in texts(VocabTable(run.tokenizer, run), flag=JunkFlag.ONE_WORD)]
    assert "点击领取" in flagged and set("".join(flagged)) == set("点击领取")


def byte_table(documents, **changes):
    model = model_of(documents, "gpt4", **changes)
    model.run()
    return VocabTable(model.tokenizer, model.snapshot())


def test_ordinary_words_and_the_fragments_that_build_them_are_no_junk():
    words = ["있었습니다만", "ありがとうございます", "コンピュータ", "基本的人権の", "अधिकारों"]
    table = byte_table([*words, "基本的人権の尊重"] * 3)
    flagged = [data for flag in JunkFlag for data in texts(table, flag=flag)]
    assert not any(map(is_partial, flagged)) and not {word.encode() for word in words} & set(flagged)
    assert any(map(is_partial, texts(table)[:-256]))


def test_a_fragment_across_characters_that_builds_nothing_is_junk():
    table = byte_table([f"の{character}" for character in "嗎嘛噢嚴囊國圖"], merges=3)
    assert texts(table, flag=JunkFlag.PARTIAL) == ["の".encode() + b"\xe5", b"\xae\xe5"]


def test_a_pattern_sees_no_escapes_unless_it_asks_for_them():
    documents = ["深度", "tokenizers"] * 3
    table = byte_table(documents)
    assert b"tokenizers" in texts(table, pattern="^.{9,}$") and all(
        map(bytes.isascii, texts(table, pattern="^.{9,}$|E"))
    )
    assert b"\xe6" in texts(table, pattern="^<0xE6>")
    assert "深度".encode() in texts(byte_table(documents, ban_regex=("^.{9,}$",)))
