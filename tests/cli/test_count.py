import gzip
import json
from pathlib import Path

import pytest
from support import SAMPLES, assert_clean_error, sample_model, write_jsonl

from tokui.core.progress import SILENT
from tokui.corpus import shards
from tokui.corpus.selection import Selection
from tokui.formats.load import open_tokenizer
from tokui.tasks import count
from tokui.tasks.count import count_files
from tokui.tokenizer.tokenizer import Tokenizer

ENGLISH = (SAMPLES / "english.txt").read_text("utf-8")


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizers")
    for preset in ("gpt4", "default"):
        model = sample_model("english.txt", preset, vocab_size=450)
        model.run()
        model.export(folder / preset)
    return str(folder / "gpt4"), str(folder / "default")


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "corpus"
    folder.mkdir()
    (folder / "a.txt").write_text(ENGLISH + "<|im_end|>\n\n\n", "utf-8")
    write_jsonl(folder / "b.jsonl", ["one two", "深度学习", "one two"])
    (folder / "c.txt.gz").write_bytes(gzip.compress(b"no end"))
    (folder / "empty.txt").touch()
    return folder


def counted(done):
    return [(Path(row["corpus"]).name, row["tokens"]) for row in json.loads(done.stdout)]


def test_each_file_has_a_line_and_the_total_comes_last(cli, names, corpus):
    (corpus / "picture.bin").write_bytes(bytes(range(256)) * 9)
    encode = open_tokenizer(names[0]).encode
    records = 2 * len(encode("one two")) + len(encode("深度学习"))
    counts = [len(encode(ENGLISH + "<|im_end|>\n\n\n")), records, len(encode("no end")), 0]
    files = [str(Path("corpus", name)) for name in ("a.txt", "b.jsonl", "c.txt.gz", "empty.txt")]
    done = cli("count", "-t", names[0], "corpus")
    lines = [[str(count), name] for count, name in zip([*counts, sum(counts)], [*files, "total"], strict=True)]
    assert [line.split() for line in done.stdout.splitlines()] == lines
    assert "picture.bin" in done.stderr
    assert cli("count", "-t", names[0], "corpus/empty.txt").stdout == "0 corpus/empty.txt\n"
    assert cli("count", "-t", names[0], "-", stdin="no end").stdout == f"{counts[2]} -\n"


def test_each_tokenizer_is_a_column_and_json_has_no_total(cli, names, corpus):
    arguments = ("count", "-t", names[0], "corpus/b.jsonl", "-t", names[1], "corpus/a.txt")
    heading, *lines, total = map(str.split, cli(*arguments).stdout.splitlines())
    assert heading == ["/".join(Path(name).parts[-2:]) for name in names] and total[2] == "total"
    assert json.loads(cli(*arguments, "--json").stdout) == [
        {"tokenizer": name, "corpus": line[2], "tokens": int(line[column])}
        for line in lines
        for column, name in enumerate(names)
    ]


@pytest.mark.parametrize("flags", [(), ("--document", "line"), ("--clean",), ("--sample", "2KB")])
def test_it_counts_as_eval_does(cli, names, corpus, flags):
    for sources in (["corpus"], ["corpus/a.txt", SAMPLES / "chat.jsonl"]):
        ours, evals = (counted(cli(name, "-t", names[1], *sources, "--json", *flags)) for name in ("count", "eval"))
        assert sum(tokens for _, tokens in ours) == sum(tokens for _, tokens in evals) > 0


def test_a_long_file_and_other_processes_give_the_same(names, corpus, processes, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 20_000)
    (corpus / "long.txt").write_text(ENGLISH * 30, "utf-8")
    tokenizer, before = open_tokenizer(names[0]), processes.executor.submitted
    here, _ = count_files([tokenizer], Selection((str(corpus),)), SILENT)
    there, _ = count_files([tokenizer], Selection((str(corpus),)), SILENT, processes)
    assert here == there and here[-1].tokens == [len(tokenizer.encode(ENGLISH * 30))]
    assert processes.executor.submitted > before + 1


@pytest.mark.parametrize("head_start", [5, 10_000])
def test_reading_on_while_an_encoder_is_built_loses_nothing(names, corpus, monkeypatch, head_start):
    write_jsonl(corpus / "many.jsonl", ENGLISH.splitlines(keepends=True) * 3)
    counting = [open_tokenizer(name) for name in names], Selection((str(corpus),)), SILENT
    plainly, _ = count_files(*counting)
    monkeypatch.setattr(count, "BATCH", 50)
    monkeypatch.setattr(count, "HEAD_START", head_start)
    monkeypatch.setattr(Tokenizer, "is_building", True)
    assert count_files(*counting)[0] == plainly


def test_a_missing_file_gives_no_counts(cli, names, corpus):
    assert_clean_error(cli("count", "-t", names[0], "corpus", "absent.txt"), "absent.txt")


def test_encode_gives_no_count_for_the_name_of_a_file(cli, names):
    assert int(cli("encode", "-t", names[0], "--count", "notes.txt").stdout) > 0
    Path("notes.txt").write_text(ENGLISH, "utf-8")
    assert_clean_error(cli("encode", "-t", names[0], "--count", "notes.txt"), "tokui count -t")
    assert cli("encode", "-t", names[0], "--count", "a" * 5000).stderr == ""
