"""What `clean` writes: it replaces nothing unasked, loses nothing, and reads back as what it was."""

import base64
import json
import os
import random
from itertools import groupby
from pathlib import Path

import pytest
from support import SAMPLES, assert_clean_error, documents_in, files_in, write_jsonl

from tokui import ReadOptions
from tokui.core.atomic import AlreadyThere
from tokui.core.progress import SILENT, Monitor
from tokui.corpus import shards
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.stream import read_corpus
from tokui.executor import run as executor
from tokui.tasks.clean.run import clean


def test_another_name_for_an_input_is_refused(cli, tmp_path):
    write_jsonl(Path("corpus.jsonl"), ["one", "one"])
    if not Path("CORPUS.jsonl").exists():
        os.link("corpus.jsonl", "CORPUS.jsonl")
    before = files_in(tmp_path)
    assert_clean_error(cli("clean", "corpus.jsonl", "-o", "CORPUS.jsonl", "--force"), "is an input")
    assert files_in(tmp_path) == before


def test_two_new_outputs_that_the_disk_takes_for_one_are_refused(cli, monkeypatch):
    def exists_in_any_case(path):
        folder, name = os.path.split(os.path.abspath(path))
        return os.path.isdir(folder) and name.lower() in map(str.lower, ["", *os.listdir(folder)])

    write_jsonl(Path("corpus.jsonl"), ["one", "one"])
    monkeypatch.setattr(os.path, "lexists", exists_in_any_case)
    assert_clean_error(cli("clean", "corpus.jsonl", "-o", "a.jsonl", "--rejected", "A.jsonl"), "the other output")
    assert os.listdir() == ["corpus.jsonl"]


def rows_in(name):
    return [json.loads(line) for line in Path(name).read_bytes().splitlines()]


def novel(seed):
    chance, words = random.Random(seed), (SAMPLES / "english.txt").read_text("utf-8").lower().split()
    paragraphs = ("The " + " ".join(chance.choices(words, k=30)) for _ in range(150))
    return "".join(f'{paragraph}\n\n"No."\n\n' for paragraph in paragraphs) + "The end."


def files_read(*sources, **options):
    """The text of each plain file, and of each record."""
    documents = (document for _, document in read_corpus(Selection(sources, ReadOptions(**options)), Report(), SILENT))
    runs = groupby(documents, lambda document: (document.file, document.record is None, document.by_line))
    return [(key[1:], "".join(document.text for document in run)) for key, run in runs]


@pytest.fixture
def stories(cli):
    texts = {"corp/a/story.txt": novel(0), "corp/b/story.txt": novel(1), "corp/c.py": "x = 1", "corp/d.py": "y = 2\n"}
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")
    write_jsonl(Path("corp/e.jsonl"), ["This record has a text of its own."])


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.zst"])
def test_l4_cleaned_files_are_read_as_files(cli, stories, name):
    assert cli("clean", Path("corp").absolute(), "-o", name).returncode == 0
    assert len(files_read("corp")) == 5
    for options in ({}, {"field": "text"}, *({"document": unit} for unit in ("line", "paragraph", "file"))):
        assert files_read(name, **options) == files_read("corp", **options)
        assert documents_in(name, **options) == documents_in("corp", **options)
    again = cli("clean", name, "-o", "again.jsonl")
    assert "tokui_file" not in again.stdout + again.stderr
    assert files_read("again.jsonl") == files_read("corp")
    assert rows_in("again.jsonl")[0]["tokui_file"] == f"{name}/corp/a/story.txt"


@pytest.mark.parametrize("flags", [[], ["--shuffle"]])
def test_l4_prepare_gives_what_it_gives_on_the_rest_of_the_file(cli, published, flags):
    published("gpt2")
    Path("rest.txt").write_text(text := novel(0), "utf-8")
    Path("story.txt").write_text("#$%^&*@!~<>?/+=_-;:,." * 3 + "\n\n" + text, "utf-8")
    assert cli("clean", "story.txt", "-o", "out.jsonl").returncode == 0
    for source, folder, more in (("rest.txt", "a", []), ("out.jsonl", "b", []), ("story.txt", "c", ["--clean"])):
        assert cli("prepare", source, "-t", "gpt2", "-o", folder, *flags, *more).returncode == 0
    for name in ("train.bin", "val.bin"):
        assert Path("a", name).read_bytes() == Path("b", name).read_bytes() == Path("c", name).read_bytes()


@pytest.mark.parametrize("unit", [None, "paragraph", "file"])
def test_l4_spans_of_the_output_are_plain_text_too(cli, stories, monkeypatch, unit):
    assert cli("clean", "corp", "-o", "out.jsonl").returncode == 0
    monkeypatch.setattr(shards, "SHARD_BYTES", 5000)
    options = ReadOptions(document=unit)
    cut = shards.shards_of(Selection(("out.jsonl",), options), SILENT)
    blocks = [document for shard in cut for document in shards.read_shard(shard, options, Report())]
    assert len(cut) > 1 and len({block.file for block in blocks if block.record is None}) == 4
    assert [line.text for block in blocks for line in block.singly()] == documents_in("corp", document=unit)


def test_l4_a_users_record_is_no_file(cli):
    text = "A record that says where it came from."
    records = [{"text": text, "file": "a.txt"}, {"text": text, "tokui_file": "a.txt", "id": 1}, {"text": text}]
    Path("c.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    assert files_read("c.jsonl") == [((False, False), text * 3)]


@pytest.mark.parametrize("output", ["corp/clean.jsonl", "corp/out/clean.jsonl.gz"])
@pytest.mark.parametrize("source", ["corp", "corp/**/*"])
def test_l5_a_folder_leaves_out_what_was_cleaned_from_it(cli, stories, published, source, output):
    published("gpt2")
    write_jsonl(Path("corp/f.jsonl"), ["ok"])
    before, counted = documents_in(source), cli("count", "corp", "-t", "gpt2").stdout
    command = "clean", source, "-o", output, "--rejected", "corp/junk.jsonl"
    for flags in ([], ["--force"]):
        assert cli(*command, *flags).returncode == 0
        assert documents_in(source) == documents_in(".") == before
        assert documents_in(output) == before[:-1] and documents_in("corp/junk.jsonl")
    assert cli("count", "corp", "-t", "gpt2").stdout == counted != ""
    assert_clean_error(cli(*command), "--force")
    Path("corp").rename("moved")
    assert documents_in("moved") == before


def test_l5_the_output_is_read_where_its_inputs_are_not(cli):
    Path("corp").mkdir()
    raw = write_jsonl(Path("corp/raw.jsonl"), [text := "This sentence is here twice.", text, "ok"])
    for folder in ("corp/out", "corp", "apart"):
        assert cli("clean", "corp", "-o", f"{folder}/clean.jsonl", "--rejected", f"{folder}/junk.jsonl").returncode == 0
    assert documents_in("corp/out") == documents_in("apart") == documents_in("corp/clean*") == [text]
    raw.unlink()
    write_jsonl(Path("corp/junk.jsonl"), ["Now it is my own."])
    assert documents_in("corp") == [text, "Now it is my own.", text]


def test_l6_a_row_of_a_table_that_cannot_be_read_is_rejected(cli):
    rows = ["id,text", *(f"{number},This row is number {number} and is fine." for number in range(9))]
    Path("c.csv").write_text("\n".join([*rows, *(bad := ["9,It has,too many", '10,"It is not"closed'])]))
    assert cli("clean", "c.csv", "-o", "out.jsonl", "--rejected", "r.jsonl", "--no-near").returncode == 0
    assert [row["text"] for row in rows_in("r.jsonl")] == bad


def test_l6_bytes_are_written_as_base64(cli):
    import pyarrow.parquet

    picture, texts = b"\x89PNG\x00\xff", ["This picture shows a cat on a mat.", "ok"]
    columns = {"text": texts, "raw": [picture] * 2, "image": [{"bytes": picture}] * 2, "score": [float("nan"), 1]}
    pyarrow.parquet.write_table(pyarrow.table(columns), "c.parquet")
    assert cli("clean", "c.parquet", "-o", "out.jsonl", "--rejected", "r.jsonl").returncode == 0
    for row in (rows_in("out.jsonl")[0], rows_in("r.jsonl")[0]["record"]):
        assert base64.b64decode(row["raw"]) == base64.b64decode(row["image"]["bytes"]) == picture


@pytest.mark.parametrize("field", ["text", "remark"])
def test_l6_every_line_is_in_one_of_the_outputs(cli, field):
    good = [{field: text} for text in ("The first record says one thing.", "And then another has more to tell.")]
    lines = [b"{first", json.dumps(good[0]).encode(), b'{"id": 7}', json.dumps(good[1]).encode(), b'{"text": "\xff"}']
    Path("c.jsonl").write_bytes(b"\n".join(lines))
    done = cli("clean", "c.jsonl", "--encoding=utf-8", "-o", "out.jsonl", "--rejected", "r.jsonl", "--json")
    assert [json.loads(done.stdout)[name] for name in ("documents", "kept", "skipped")] == [2, 2, 3]
    assert rows_in("out.jsonl") == good
    first, empty, undecoded = rows_in("r.jsonl")
    assert {row["filter"] for row in (first, empty, undecoded)} == {"unreadable"}
    assert (first["text"], first["document"], first["file"], empty["record"]) == ("{first", 1, "c.jsonl", {"id": 7})
    assert undecoded["text"].encode("utf-8", "surrogateescape") == lines[-1]


def clean_while(action, force=False):
    """`action` runs once, while the corpus is read."""
    left = [action]
    monitor = Monitor(lambda progress: left.pop()() if left and progress.done else None)
    selection = Selection(("c.jsonl",), ReadOptions(filters={"exact": True}))
    return clean(selection, Path("out.jsonl"), monitor, rejected=Path("r.jsonl"), force=force)


@pytest.fixture(params=["one stream", "shards"])
def corpus(request, cli, monkeypatch):
    write_jsonl(Path("c.jsonl"), [f"This is record number {number}." for number in range(100)])
    if request.param == "shards":
        monkeypatch.setattr(shards, "SHARD_BYTES", 1000)
        monkeypatch.setattr(executor, "WORTH_RESUMING", 0)


@pytest.mark.parametrize("name", ["out.jsonl", "r.jsonl"])
def test_l7_a_file_that_appears_meanwhile_stays(corpus, name):
    with pytest.raises(AlreadyThere):
        clean_while(lambda: Path(name).write_text("mine"))
    assert Path(name).read_text() == "mine"
    assert {path.name for path in Path().glob("*.jsonl")} == {"c.jsonl", name}


@pytest.mark.parametrize("name", ["out.jsonl", "r.jsonl"])
def test_l7_a_second_run_with_the_same_output_is_refused(cli, corpus, name):
    second = []
    done = clean_while(lambda: second.append(cli("clean", "c.jsonl", "-o", name, "--force")), force=True)
    assert_clean_error(second[0], "Another tokui is writing", name)
    assert done.kept == len(rows_in("out.jsonl")) == 100
