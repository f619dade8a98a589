"""The files of Megatron and llm.c."""

import json
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from support import SAMPLES, assert_clean_error, files_in, write_jsonl

from tokui.formats.load import open_tokenizer
from tokui.tasks.prepare import layouts, tape_writer
from tokui.tokenizer import chunks

CODE = Path(json.__file__).read_text("utf-8")
TEXTS = [(SAMPLES / f"{name}.txt").read_text("utf-8") for name in ("chinese", "english")] + [CODE]
RECORDS = [text[start : start + size] for text in TEXTS for start, size in ((0, 4000), (10, 70), (200, 300))]
WIDE = "".join(map(chr, range(0x20000, 0x20000 + 66_000)))


@pytest.fixture(autouse=True)
def corpus(cli, monkeypatch):
    for module in (tape_writer, chunks):
        monkeypatch.setattr(module, "PART", 1000)
    monkeypatch.setattr(layouts, "INDEX_BLOCK", 3)
    write_jsonl(Path("c.jsonl"), RECORDS)


def prepared(cli, *arguments):
    done = cli("prepare", *arguments, "--force", "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def indexed(prefix):
    index = Path(f"{prefix}.idx").read_bytes()
    magic, version, code, count, bounds = struct.unpack_from("<9sQBQQ", index)
    assert (magic, version, bounds, len(index)) == (b"MMIDIDX\0\0", 1, count + 1, 34 + 20 * count + 8)
    lengths, offsets = np.frombuffer(index, "<i4", count, 34), np.frombuffer(index, "<i8", count, 34 + 4 * count)
    assert np.frombuffer(index, "<i8", bounds, 34 + 12 * count).tolist() == list(range(bounds))
    data, dtype = Path(f"{prefix}.bin").read_bytes(), {8: "<u2", 4: "<i4"}[code]
    return [np.frombuffer(data, dtype, *place).tolist() for place in zip(lengths, offsets, strict=True)]


@pytest.mark.parametrize("flags", [[], ["--shuffle"]])
def test_megatron_has_a_document_for_each_record(cli, out, flags):
    prepared(cli, "c.jsonl", "-t", out, "-o", "d", "--layout=megatron", *flags)
    expected = [open_tokenizer(out).encode(text + "<|im_end|>") for text in RECORDS]
    found = indexed("d/train") + indexed("d/val")
    assert sorted(found) == sorted(expected) and (found == expected) != bool(flags)


def test_megatron_has_a_document_for_each_plain_file_and_sources_get_their_tokens(cli, out):
    Path("notes").mkdir()
    texts = [record.strip() + "。" for record in RECORDS]
    for number, text in enumerate(texts):
        Path(f"notes/{number}.txt").write_bytes(text.encode())
    flags = "-t", out, "-o", "d", "--layout=megatron", "--val-fraction=0"
    figures = prepared(cli, "notes", "notes/4.txt", "c.jsonl", *flags)
    documents = indexed("d/train")
    assert list(map(open_tokenizer(out).decode, documents[:10])) == [text + "<|im_end|>" for text in (*texts, texts[4])]
    tokens = [sum(map(len, part)) for part in (documents[:9], documents[9:10], documents[10:])]
    assert [source["train_tokens"] for source in figures["sources"]] == tokens
    assert not list(Path("d").glob("val*"))


@pytest.mark.parametrize("flags", [[], ["--shuffle"]])
def test_every_layout_has_the_same_ids_and_decodes_even_without_its_record(cli, out, flags):
    common = "samples/english.txt", "c.jsonl", "-t", out, *flags
    for layout, more in (("nanogpt", []), ("megatron", []), ("llmc", ["--shard-tokens=3k"])):
        prepared(cli, *common, "-o", layout, "--layout", layout, *more)
    for side, first in (("train", 1), ("val", 0)):
        ids = Path(f"nanogpt/{side}.bin").read_bytes()
        assert Path(f"megatron/{side}.bin").read_bytes() == ids
        shards = [Path(f"llmc/{side}_{first + n:06}.bin").read_bytes() for n in range(-(-len(ids) // 6000))]
        assert b"".join(shard[1024:] for shard in shards) == ids
        assert all(len(shard) == 1024 + 6000 for shard in shards[:-2])
        for shard in shards:
            assert shard[:1024] == struct.pack("<256i", 20240520, 1, len(shard) // 2 - 512, *[0] * 253)
    text = cli("decode", "--bin=nanogpt/train.bin", "--start=7").stdout
    for path in (Path("megatron/train.bin"), Path("llmc/train_000001.bin")):
        assert cli("decode", "--bin", path, "--start=7").stdout == text != ""
        assert json.loads(path.with_name("tokui-data.json").read_bytes())["format"] == 2
        path.with_name("tokui-data.json").unlink()
        assert cli("decode", "--bin", path, "--start=7").stdout == text
    assert json.loads(Path("nanogpt/tokui-data.json").read_bytes())["format"] == 1
    assert_clean_error(cli("decode", "--bin=megatron/train.idx"), "train.bin")
    path.write_bytes(path.read_bytes()[:-2])
    assert_clean_error(cli("decode", "--bin", path), "cut short")


@pytest.mark.parametrize(
    ("tokens", "expected"), [(2003, [1000, 502, 501]), (2600, [1000, 1000, 600]), (2000, [1000] * 2)]
)
def test_g13_no_shard_is_much_shorter_than_the_others(cli, tokens, expected):
    text = CODE[:tokens]
    Path("c.txt").write_bytes(text.encode())
    files = prepared(cli, "c.txt", "-t", "char", "-o", "d", "--layout=llmc", "--shard-tokens=1k", "--val-fraction=0")
    shards = [cli("decode", "--bin", f"d/{name}", "--length=1000").stdout for name in files["files"][:-1]]
    assert list(map(len, shards)) == expected and "".join(shards) == text


def test_a_folder_holds_one_layout_and_loses_no_file_of_the_user(cli):
    Path("d").mkdir()
    shutil.copy("c.jsonl", "d")
    Path("d/train_000500.bin").write_bytes(b"\0mine")
    mine, tokens = {"c.jsonl", "train_000500.bin"}, set()
    for flags in (["megatron"], ["llmc", "--shard-tokens=500"], ["llmc"], ["nanogpt"], ["megatron"], ["llmc"]):
        figures = prepared(cli, "d", "-t", "char", "-o", "d", "--layout", *flags)
        mine = {"c.jsonl", "train_000500.bin.kept"} if flags[0] == "llmc" else mine
        assert set(files_in(Path("d"))) == {*figures["files"], *mine}
        tokens.add(figures["train_tokens"])
    assert len(tokens) == 1
    assert cli("train", "c.jsonl", "--merges=1", "-o", "d", "--force").returncode == 0
    assert not list(Path("d").glob("*.bin"))


def test_a_wide_vocabulary_is_int32_for_megatron_and_refused_for_llmc(cli, monkeypatch):
    monkeypatch.setattr(tape_writer, "PART", 100_000)
    write_jsonl(Path("wide.jsonl"), [WIDE[:65_500], "a"])
    assert prepared(cli, "wide.jsonl", "-t", "char", "-o", "d", "--layout=megatron")["dtype"] == "int32"
    assert cli("decode", "--bin=d/train.bin", "--length=3").stdout == WIDE[:3]
    assert indexed("d/val") == [[1, 0]]
    write_jsonl(Path("wide.jsonl"), [WIDE])
    assert_clean_error(cli("prepare", "wide.jsonl", "-t", "char", "-o", "e", "--layout=llmc"), "65,536")
    assert_clean_error(cli("prepare", "c.jsonl", "-t", "char", "-o", "e", "--shard-tokens=9"), "--layout llmc")
    assert not Path("e").exists()


@pytest.mark.torch
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("is_wide", [False, True])
def test_megatrons_own_reader_gives_the_records(cli, out, is_wide):
    from megatron.core.datasets.indexed_dataset import IndexedDataset

    records = [*RECORDS, WIDE] if is_wide else RECORDS
    write_jsonl(Path("c.jsonl"), records)
    prepared(cli, "c.jsonl", "-t", "char" if is_wide else out, "-o", "d", "--layout=megatron", "--shuffle")
    found = []
    for side in ("train", "val"):
        dataset = IndexedDataset(f"d/{side}")
        assert dataset.document_indices.tolist() == list(range(len(dataset) + 1))
        found += [open_tokenizer("d").decode(dataset[number].tolist()) for number in range(len(dataset))]
    ended = [text.removesuffix("\n") + "\n" if is_wide else text + "<|im_end|>" for text in records]
    assert sorted(found) == sorted(ended)
