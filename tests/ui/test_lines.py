import random

import pytest
from rich.cells import cell_len

from tokui.ui.widgets.lines import paragraph

WORDS = [
    "a",
    "word",
    "[/b]",
    "深度学习模型需要训练数据",
    "--a-very-long-flag=and/a/path",
    "e\u0301",
    "。",
    " ",
    " ",
    "  ",
]


def rows_of(text, width, indent=0):
    return [segment.text for (segment,) in paragraph(text, width, indent=indent)]


def test_later_rows_hang_and_a_line_keeps_its_own_indentation():
    assert rows_of("one two three four\n\n  five", 9, indent=2) == ["one two", "  three", "  four", "", "  five"]


@pytest.mark.parametrize("indent", [0, 4])
def test_a_paragraph_fits_and_loses_nothing_but_spaces(indent):
    chance = random.Random(indent)
    for _ in range(300):
        text, width = "".join(chance.choices(WORDS, k=12)), chance.randint(6, 40)
        rows = rows_of(text, width, indent)
        assert max(map(cell_len, rows)) <= width
        assert "".join(rows).replace(" ", "") == text.replace(" ", "")
