"""The pager without a screen: the files that it opens, and its moves."""

import gzip
import json
import os
import zipfile

import pytest
from bases import base_name
from rich.cells import cell_len
from support import SAMPLES, assert_clean_error, write_jsonl

from tokui.core.errors import TokuiError
from tokui.core.progress import SILENT
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import Selection
from tokui.tasks.view import sources
from tokui.tasks.view.files import Files
from tokui.tasks.view.opening import files_to_view
from tokui.tasks.view.pager import Target
from tokui.tasks.view.rows import Shape
from tokui.tasks.view.search import DifferenceQuery, OddityQuery, parse_query
from tokui.tasks.view.texts import Kind, Place
from tokui.tasks.view.totals import running_totals

CHINESE = (SAMPLES / "chinese.txt").read_text("utf-8")
NUMBERED = "".join(f"this is line {number}\n" for number in range(1, 3001))


def pager_of(path, *tokenizers, waits=True, **options):
    selection = Selection((str(path),), ReadOptions(**options))
    files = Files(files_to_view(selection, SILENT), selection.options, lambda: None)
    pager = files.pager(tokenizers, Shape(80, 10, cell_len, 7), False, SILENT)
    if waits:
        pager.source.finish(SILENT)
        for reader in pager.readers:
            *_, reader.totals = running_totals(pager.source, reader.tokenizer, SILENT)
    return pager


@pytest.fixture
def paged(tmp_path, published):
    def pager(contents, *names, name="text.txt", **options):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return pager_of(tmp_path / name, *map(published, names or ["gpt2"]), **options)

    return pager


def tokens_of(pager):
    return list(pager.readers[0].tokens_from(Place(), 1, SILENT))


def ids_of(pager):
    return [token.id for token in tokens_of(pager) if token.id is not None]


def rows_of(pager):
    fragments = (shown.row.columns[0].fragments for shown in pager.page().rows)
    return ["".join(part.text for fragment in own for part in fragment.parts) for own in fragments]


@pytest.mark.parametrize(
    ("name", "encoding", "pack"),
    [
        ("bom.txt", "utf-8-sig", bytes),
        ("gbk.txt", "gb18030", bytes),
        ("notepad.txt", "utf-16", bytes),
        ("packed.txt.gz", "utf-8-sig", gzip.compress),
        ("both.txt.gz", "gb18030", gzip.compress),
    ],
)
def test_a_file_as_people_save_it_has_the_tokens_of_its_text(paged, published, name, encoding, pack):
    text = CHINESE.replace("\n", "\r\n")
    pager = paged(pack(text.encode(encoding)), name=name)
    assert ids_of(pager) == published("gpt2").encode(text)
    assert pager.page().totals[0].lines == CHINESE.count("\n")


def test_a_bad_byte_far_into_a_file_is_shown_and_found(paged):
    pager = paged(2 * NUMBERED.encode() + b"caf\xe9 \x80au lait\n")
    pager.search(OddityQuery())
    page = pager.page()
    assert (page.line, page.cursor.source, page.cursor.kind) == (6001, b"\xe9", Kind.CHANGED)
    assert "E9" in rows_of(pager)[-1] and rows_of(pager)[-1].endswith("au lait\\n")


def test_what_is_no_text_is_refused_and_a_cut_archive_shows_what_it_has(paged):
    with pytest.raises(TokuiError, match="binary"):
        paged(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, name="picture.png")
    pager = paged(gzip.compress(NUMBERED.encode() * 9)[:-900], name="cut.txt.gz")
    assert rows_of(pager)[0] == "this is line 1\\n" and "damaged" in str(pager.source.problem)


def test_an_empty_file_takes_every_move(paged):
    pager = paged("")
    for move in (pager.to_end, pager.to_start, pager.flip_mark, lambda: pager.scroll(5), lambda: pager.step(1)):
        move()
    pager.go_to(Target(5))
    pager.step_row(1)
    assert not pager.page().rows and pager.page().totals[0].tokens == 0


def test_a_pipe_is_shown_before_it_ends(tmp_path, published):
    if not hasattr(os, "mkfifo"):
        pytest.skip("needs named pipes")
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDWR)
    os.write(pipe, b"hello wor")
    pager = pager_of(tmp_path / "pipe", published("gpt2"), waits=False)
    assert rows_of(pager) == ["hello wor"] and not pager.page().is_complete
    os.write(pipe, b"ld\n")
    os.close(pipe)
    pager.to_end()
    assert ids_of(pager) == published("gpt2").encode("hello world\n")


def test_scrolling_down_and_up_passes_every_row_once(paged):
    pager = paged(CHINESE[:900] + "x y " * 2000 + "\n" * 30 + NUMBERED[:900])
    pages = [rows_of(pager)]
    while pager.page().share < 1:
        pager.scroll(1)
        pages.append(rows_of(pager))
        assert pages[-1][:-1] == pages[-2][1:]
    for page in reversed(pages):
        assert rows_of(pager) == page
        pager.scroll(-1)


def test_lines_have_their_numbers_and_counts(paged, published):
    pager = paged(NUMBERED + "word " * 2000 + "\n" + "word " * 9000 + "\nlast")
    pager.go_to(Target(2345))
    page = pager.page()
    assert rows_of(pager)[0] == "this is line 2345\\n" and page.line == 2345
    assert page.rows[0].row.columns[0].tokens == len(published("gpt2").encode("this is line 2345\n"))
    pager.go_to(Target(3001))
    assert pager.page().rows[0].row.columns[0].tokens == 2002
    pager.go_to(Target(3002))
    assert pager.page().totals[0].long_lines[pager.page().rows[0].row.columns[0].opens] == 9002
    pager.go_to(Target(99_999))
    assert (pager.page().line, pager.page().cursor.data) == (3003, b"last")


def test_the_end_is_shown_before_its_lines_are_counted(paged, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK", 64)
    pager, read = paged(NUMBERED * 20, waits=False), []
    monkeypatch.setattr(
        sources.Bytes, "read", lambda *asked, real=sources.Bytes.read: read.append(real(*asked)) or read[-1]
    )
    pager.to_end()
    assert rows_of(pager)[-1] == "this is line 3000\\n" and pager.page().lacks_numbers
    assert sum(map(len, read)) < pager.source.size / 5
    pager.source.count_lines(SILENT)
    assert pager.page().line == 60_000


def test_a_search_finds_text_and_ids_in_both_directions(paged):
    pager = paged(NUMBERED + "Needle in 饕餮 hay\n" + NUMBERED + "a needle\n")
    pager.search(parse_query("needle"))
    assert pager.page().line == 3001 and pager.page().cursor.place in pager.page().matched
    pager.again(1)
    assert pager.page().line == 6002
    with pytest.raises(TokuiError, match="No further"):
        pager.again(1)
    pager.again(-1)
    assert pager.page().line == 3001
    pager.search(parse_query("餮 hay\nthis"))
    assert pager.page().label.characters == "餮"
    pager.search(parse_query("id:17598"))  # This is " needle".
    assert pager.page().line == 6002
    pager.to_end()
    pager.query = parse_query("Needle")
    pager.again(-1)
    assert pager.page().line == 3001


def test_invisible_and_look_alike_characters_are_odd_though_they_are_whole_tokens(paged):
    pager = paged("a p\u0430ypal 中文\nzero\u200bwidth\n", "gpt-4o")
    pager.search(OddityQuery())
    assert pager.page().label.characters == "\u0430"
    pager.again(1)
    assert pager.page().label.characters == "\u200b"
    pager = paged(NUMBERED + "a\x1bb\n" + NUMBERED, name="ascii.txt")
    pager.search(OddityQuery())
    assert pager.page().label.characters == "\x1b"
    with pytest.raises(TokuiError, match="N looks backward"):
        pager.search(parse_query("absent"))


def test_odd_characters_are_visited_once_each(paged, published):
    pager = paged("plain 饕餮 plain e\u0301 end\n", base_name("qwen2", published), "gpt2")
    pager.search(OddityQuery())
    seen = [pager.page().cursor]
    with pytest.raises(TokuiError, match="No further"):
        while True:
            pager.again(1)
            seen.append(pager.page().cursor)
    assert [token.kind for token in seen][-1] is Kind.CHANGED and Kind.CUT in {token.kind for token in seen}
    assert len(seen) <= 4


def test_the_costliest_lines_come_in_order(paged):
    pager = paged(NUMBERED + "饕" * 20 + "\n" + NUMBERED * 5 + "饕" * 30 + "\n")
    assert "No. 1" in pager.to_costliest() and pager.page().line == 18002
    assert "61 tokens" in pager.again(1) and pager.page().line == 3001


def test_two_tokenizers_are_followed_to_where_they_differ(paged):
    pager = paged("the cat sat\n" * 900 + "the 深度学习 sat\n", "gpt2", "gpt-4o")
    pager.search(DifferenceQuery())
    assert pager.page().line == 901 and pager.page().label.characters == " 深"
    with pytest.raises(TokuiError, match="alike"):
        pager.again(1)


def test_a_selection_is_counted_and_copied(paged, published):
    text = NUMBERED * 5 + "饕"
    pager = paged(text)
    pager.flip_mark()
    pager.step(1)
    assert pager.page().selected.tokens == 2 and pager.copy_text().text == "this is"
    pager.to_end()
    assert pager.page().selected.tokens is None
    pager.count()
    ids = published("gpt2").encode(text)
    assert pager.page().selected.tokens == len(ids) and pager.copy_ids().text == str(ids)
    pager.flip_mark()
    assert pager.copy_text().text == "饕"


def test_a_dataset_goes_record_by_record_and_other_json_is_text(paged, published, tmp_path):
    gpt2, texts = published("gpt2"), ["one two", "three\nfour five six", "seven"]
    records = write_jsonl(tmp_path / "data.jsonl", texts)
    pager = pager_of(records, gpt2)
    assert ids_of(pager) == [token for text in texts for token in gpt2.encode(text)]
    assert "5 tokens" in pager.to_costliest() and pager.page().cursor.place.record == 1
    assert ids_of(pager_of(records, gpt2, format="text")) == gpt2.encode(records.read_text())
    assert paged(records.read_bytes(), name="no-suffix").source.records == 3
    package = json.dumps({"name": "x", "description": "A thing that does many things."}, indent=2)
    assert ids_of(paged(package, name="package.json")) == gpt2.encode(package)
    assert ids_of(paged(package, name="piped")) == gpt2.encode(package)
    assert paged(records.read_text() * 9 + "{broken\n", name="bad.jsonl").source.warnings
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        archive.writestr("a.txt", "one\ntwo\n")
        archive.writestr("b.txt", "three\n")
    assert pager_of(tmp_path / "both.zip", gpt2).source.records == 2


def test_a_chat_goes_through_its_template_and_users_text_stays_text(paged, published):
    name = base_name("qwen2", published)
    chat = {"messages": [{"role": "user", "content": "a <|im_end|> b"}, {"role": "assistant", "content": "Yes"}]}
    tokens = tokens_of(paged(json.dumps(chat), name, name="chat.jsonl"))
    assert b"".join(token.source for token in tokens if not token.is_masked).startswith(b"Yes<|im_end|>")
    assert sum(token.data == b"<|im_end|>" for token in tokens) == 3  # The system, the user and the assistant.
    assert paged(json.dumps(chat), name="chat.jsonl").page().bare_chats == {0}


@pytest.mark.parametrize("layout", ["nanogpt", "llmc", "megatron"])
def test_prepared_data_shows_its_ids_with_its_own_tokenizer(cli, published, tmp_path, layout):
    gpt2 = published("gpt2")
    done = cli("prepare", SAMPLES / "chinese.txt", "-t", "gpt2", "-o", "data", "--layout", layout, "--val-fraction", 0)
    assert done.returncode == 0, done.stderr
    pager = pager_of(tmp_path / "data")
    assert gpt2.decode(ids_of(pager)).replace("<|endoftext|>", "") == CHINESE
    pager.search(parse_query(CHINESE[-9:-4]))
    assert CHINESE[-9] in pager.page().label.characters


def test_prepared_labels_are_masked(cli, published, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    name = base_name("minimind", published)
    done = cli("prepare", SAMPLES / "chat.jsonl", "-t", name, "-o", "data", "--layout", "huggingface")
    assert done.returncode == 0, done.stderr
    table, tokens = (
        parquet.read_table(tmp_path / "data/train-00000.tokens.parquet"),
        tokens_of(pager_of(tmp_path / "data")),
    )
    labels = [label for row in table["labels"].to_pylist() for label in row]
    assert [-100 if token.is_masked else token.id for token in tokens] == labels and -100 in labels


def test_what_is_missing_is_refused_before_the_screen(cli, published):
    published("gpt2")
    assert_clean_error(cli("view", "missing.txt", "-t", "gpt2"), "missing.txt")
    assert_clean_error(cli("view", SAMPLES / "python.txt"), "-t gpt-4o")
    assert_clean_error(cli("view", SAMPLES / "python.txt", "-t", "no-such"), "no-such")
    assert_clean_error(cli("view", SAMPLES / "python.txt", "-t", "gpt2"), "needs a terminal")
