"""Tables with a header and without."""

import io
from pathlib import Path

import pytest
from support import documents_in

from tokui.corpus.readers.csv import table_rows
from tokui.corpus.report import Report

A, B, C = "快递很快，包装也好", "味道一般，有点咸", "The soup was cold and it came late."


def rows_of(text, kind="csv", field=None):
    report = Report()
    records = [record for _, record in table_rows("t", io.StringIO(text), "utf-8", kind, field, report)]
    return records, " ".join(report.warnings)


@pytest.mark.parametrize(
    ("kind", "separator", "rows"),
    [
        ("tsv", "\t", [[A, "1"], [B, "0"]]),
        ("csv", "\t", [["Good, fast, cheap", "1"], ["Slow, dear, bad", "0"]]),
        ("csv", ";", [[C, "3,5"], [A, "4,5"]]),
        ("csv", ",", [["0", "很好"], ["1", B]]),
        ("csv", ",", [["很好", "好评"], [B, "差评"], [A, "好评"]]),
        ("csv", "|", [["q1", "Fine"], ["q2", C]]),
        ("tsv", "\t", [["Go.", "走。"], ["Hi.", "嗨。"]]),
        ("tsv", "\t", [[A, "question"], [B, "answer"], [C, "question"]]),
        ("tsv", "\t", [[A, "text"], [B, "text"]]),
        ("tsv", "\t", [[A], [B, "0"], [C, "1"]]),
        ("tsv", "\t", [[f'"{C}" she said', "1"], ['"Open', "0"]]),
        ("csv", ",", [[A, "1"]]),
        ("csv", ",", [["Is it far from here?", "1"], [C, "0"]]),
        ("csv", ",", [[A, "unrated"], [B, "0"], [C, "1"]]),
        ("csv", ",", [[C], [A]]),
        ("csv", ",", [["Well, it was not bad at all."], [C], ["Yes, yes, yes."]]),
    ],
)
@pytest.mark.parametrize("field", [None, "0"])
def test_without_a_header_every_row_is_read(kind, separator, rows, field):
    text = "\n" + "".join(separator.join(row) + "\n" for row in rows)
    assert rows_of(text, kind, field) == ([{str(at): cell for at, cell in enumerate(row)} for row in rows], "")


@pytest.mark.parametrize(
    ("text", "field", "first"),
    [
        (f"stars,opinion\n1,{A}\n", None, {"stars": "1", "opinion": A}),
        (f"Exported reviews, 2026\n\nstars;opinion\n1;{A}\n2;{B}\n", None, {"stars": "1", "opinion": A}),
        (f"Exported reviews, 2026\n\nstars,opinion\n1,{A}\n2,{B}\n", None, {"stars": "1", "opinion": A}),
        (f"sep=;\nReviews;\nstars;opinion\n1;{A}\n", None, {"stars": "1", "opinion": A}),
        (f"sentence1,sentence2\n{A},{B}\n", None, {"sentence1": A, "sentence2": B}),
        (f"评论\n{A}\n", None, {"评论": A}),
        ("review\nGood, fast\nSlow, dear\n", None, {"review": "Good, fast"}),
        (f",opinion\n0,{A}\n", None, {"opinion": A}),
        (f"review,\n{A},1\n{B},0\n", None, {"review": A}),
        (f",label\n{A},1\n{B},0\n", None, {"0": A, "label": "1"}),
        (f",0\n0,{A}\n1,{B}\n", "0", {"0": A}),
        (f"0,1\n{A},1\n{B},0\n", None, {"0": A, "1": "1"}),
        (f"id,2024\n1,{A}\n", "2024", {"id": "1", "2024": A}),
        (f"text,What did you think of it all?\n{A},{B}\n", None, {"text": A, "What did you think of it all?": B}),
        (f"text,label\n{A},0\n", "0", {"0": A, "label": "0"}),
        (f"{C}\n{A}\n", C, {C: A}),
    ],
)
def test_a_header_gives_the_names(text, field, first):
    records, warnings = rows_of(text, field=field)
    assert (records[0], warnings) == (first, "")


@pytest.mark.parametrize("first", ["很好", "2024", "What did you think of it all?"])
def test_where_the_first_row_may_be_either_there_is_a_warning_and_a_flag(first):
    records, warnings = rows_of(f"{first}\n{A}\n")
    assert records == [{first: A}] and "--field 0" in warnings
    assert rows_of(f"{first}\n{A}\n", field="0") == ([{"0": first}, {"0": A}], "")
    assert rows_of(f"{first}\n{A}\n", field=first) == (records, "")


def test_a_separator_within_quotes_is_not_the_table_s():
    assert rows_of(f'1,"{C}&nbsp;"\n2,{A}\n') == ([{"0": "1", "1": f"{C}&nbsp;"}, {"0": "2", "1": A}], "")


@pytest.mark.parametrize(
    "text", ["apple\npear\nanswer\nplum\n", f"Reviews\n\n{A}\t1\n{B}\t0\n", f"# Exported\n# today\n{A}\t1\n{B}\t0\n"]
)
def test_rows_that_may_be_taken_for_a_title_get_a_warning(text):
    assert "above line 3 is taken for a title" in rows_of(text)[1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_the_text_of_a_table_without_a_header(tmp_path, encoding):
    path = Path(tmp_path, "reviews.tsv")
    path.write_bytes(f"{A}\t1\r\n{B}\t0\r\n".encode(encoding))
    assert documents_in(path) == documents_in(path, field="0") == [A, B]
