import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tokui.core.text import CLOSING, OPENING, wrap, wrap_list


@pytest.mark.parametrize(
    ("text", "width", "lines"),
    [
        ("one two three", 7, ["one two", "three"]),
        ("", 7, [""]),
        ("  one two", 7, ["  one", "two"]),
        ("    seven", 7, ["seven"]),
        ("see abcdefghij", 6, ["see ab", "cdefgh", "ij"]),
        ("用 BPE 训练分词器", 12, ["用 BPE 训练", "分词器"]),
        ("训练完了。再导出", 8, ["训练完", "了。再导", "出"]),
        ("先训练（可选）。", 8, ["先训练", "（可", "选）。"]),
        ("加上 --force。", 13, ["加上", "--force。"]),
        ("按下“合并”键", 5, ["按下", "“合", "并”键"]),
    ],
)
def test_where_lines_break(text, width, lines):
    assert wrap(text, width, cell_len) == lines


def test_a_list_breaks_inside_an_item_only_if_no_line_could_hold_it():
    assert wrap_list(["今天", "机器", "汉字"], 14, cell_len) == ["今天  机器", "汉字"]
    assert wrap_list(["一二三四五", "六"], 8, cell_len) == ["一二三四", "五  六"]


def test_lines_after_the_first_are_indented():
    assert wrap("一二三四五六七八", 8, cell_len, indent=2) == ["一二三四", "  五六七", "  八"]


@given(st.lists(st.sampled_from(["词", "表，", "（注）", "token ", "x。", "--flag", " ", "“词”"])), st.integers(8, 30))
def test_nothing_is_lost_or_too_wide_and_punctuation_stays_with_its_word(words, width):
    text = "".join(words).strip()
    lines = wrap(text, width, cell_len)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(cell_len, lines)) <= width
    assert not any(line.startswith(tuple(CLOSING)) or line.endswith(tuple(OPENING)) for line in lines)
